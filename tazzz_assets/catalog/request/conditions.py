"""What a request asks of a car, as a tree that both the column index and SQL can judge."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from tazzz_assets.catalog.words import Pattern

# These are parameters of GET /cars, as `CarFilter` holds them.
Parameters: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Passes:
    parameters: Parameters


@dataclass(frozen=True, slots=True)
class HasWords:
    pattern: Pattern


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Condition", ...]


Condition: TypeAlias = Passes | HasWords | AllOf | AnyOf


def all_of(parts: Iterable[Condition | None]) -> Condition:
    """Joins the parts that are given. Without any, every car passes."""
    given = tuple(filter(None, parts))
    return given[0] if len(given) == 1 else AllOf(given)


def any_of(parts: Iterable[Condition | None]) -> Condition:
    """Joins the parts that are given. Without any, no car passes."""
    given = tuple(filter(None, parts))
    return given[0] if len(given) == 1 else AnyOf(given)
