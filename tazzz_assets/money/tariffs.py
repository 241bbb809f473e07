"""The dated tariff tables. A file in `tariff_tables` is named for its first day."""

import tomllib
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from resources.errors import OperatorError

TABLES = Path(__file__).with_name("tariff_tables")
DAY = timedelta(days=1)

Value = TypeVar("Value")
# Each value after its inclusive upper bound.
Scale = list[tuple[Decimal, Value]]


def look_up(scale: Scale[Value], quantity: Decimal | int) -> Value:
    return next(value for bound, value in scale if quantity <= bound)


def _check_bounds(*scales: Sequence[tuple[Decimal, object]]) -> None:
    for scale in scales:
        bounds = [bound for bound, _ in scale]
        if not bounds or bounds != sorted(set(bounds)) or bounds[-1].is_finite():
            raise ValueError("upper bounds must ascend and end with inf")


class Duty(Struct, forbid_unknown_fields=True):
    up_to_3_years: Scale[tuple[Decimal, Decimal]]
    up_to_5_years: Scale[Decimal]
    over_5_years: Scale[Decimal]

    def __post_init__(self) -> None:
        _check_bounds(self.up_to_3_years, self.up_to_5_years, self.over_5_years)


class Electric(Struct, forbid_unknown_fields=True):
    duty_pct: Decimal
    vat_pct: Decimal
    excise_rub_per_hp: Scale[Decimal]

    def __post_init__(self) -> None:
        _check_bounds(self.excise_rub_per_hp)


class Clearance(Struct, forbid_unknown_fields=True):
    fee_rub: Scale[int]

    def __post_init__(self) -> None:
        _check_bounds(self.fee_rub)


class Recycling(Struct, forbid_unknown_fields=True):
    base_rub: int
    cc_up_to: list[Decimal]
    up_to_3_years: Scale[list[Decimal]]
    over_3_years: Scale[list[Decimal]]
    electric: Scale[tuple[Decimal, Decimal]]

    def __post_init__(self) -> None:
        rows = [self.by_cc(row) for _, row in self.up_to_3_years + self.over_3_years]
        _check_bounds(self.up_to_3_years, self.over_3_years, self.electric, *rows)

    def by_cc(self, coefficients: list[Decimal]) -> Scale[Decimal]:
        return list(zip(self.cc_up_to, coefficients, strict=True))


class Tariffs(Struct, forbid_unknown_fields=True):
    first_day: date
    last_day: date
    duty: Duty
    electric: Electric
    clearance: Clearance
    recycling: Recycling


@cache
def load_tariffs(folder: Path = TABLES) -> tuple[Tariffs, ...]:
    """Oldest first. A file replaces the sections that it has and inherits the others."""
    tables = []
    sections: dict[str, Any] = {}
    for path in sorted(folder.glob("*.toml")):
        try:
            sections |= tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=Decimal)
            tables.append(msgspec.convert(sections | {"first_day": path.stem}, Tariffs))
        except (ValueError, msgspec.ValidationError) as error:
            raise OperatorError(f"The tariff table {path.name} is malformed: {error}.") from error
    for earlier, later in pairwise(tables):
        if not earlier.last_day + DAY == later.first_day <= later.last_day:
            raise OperatorError(
                f"The tariff table of {later.first_day} must begin the day after {earlier.last_day}"
                " and name a last_day of its own."
            )
    return tuple(tables)


def tariffs_on(tables: Sequence[Tariffs], day: date) -> Tariffs | None:
    """Past the last table, that one; before the first, none."""
    return next((table for table in reversed(tables) if table.first_day <= day), None)
