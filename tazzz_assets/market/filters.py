"""The values that each filter of a list can take, with counts of active cars."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct

from resources.database import Connection
from resources.queries import load_queries
from tazzz_assets.cards import guard, russian
from tazzz_assets.cards.query import RANGE_COLUMNS
from tazzz_assets.listings.platforms.registry import REGISTRY

_COUNT = (
    load_queries(__file__)["count"]
    .as_string()
    .format(
        ends=", ".join(f"min({name}) AS {name}_min, max({name}) AS {name}_max" for name in RANGE_COLUMNS),
        ranges=", ".join(f"'{name}', ARRAY[min({name}_min), max({name}_max)]" for name in RANGE_COLUMNS),
    )
)


class NameCount(Struct):
    value: Annotated[str, Meta(description="As the parameter of GET /cars takes it.")]
    count: int


class CodeCount(NameCount):
    label: str


class MakeCount(NameCount):
    models: list[NameCount]


class Range(Struct):
    min: Annotated[int | None, Meta(description="Null if no car has the value.")]
    max: int | None


class Filters(Struct, kw_only=True):
    """Each list has its commonest value first."""

    total: Annotated[int, Meta(description="Active cars.")]
    platform: list[CodeCount]
    fuel: list[CodeCount]
    body_class: list[CodeCount]
    make: list[MakeCount]
    year: Range
    price_rub: Range
    landed_price_rub: Range
    mileage_km: Range
    power_hp: Range


def count_filters(conn: Connection) -> Filters:
    ((total, ranges, rows),) = conn.execute(_COUNT).fetchall()
    counts: defaultdict[tuple[str, str | None], dict[str, int]] = defaultdict(dict)
    for filter_name, make_key, value, count in rows:
        counts[filter_name, make_key][value] = count
    return Filters(
        total=total,
        platform=_codes(counts["platform", None], {each.code: each.title for each in REGISTRY}),
        fuel=_codes(counts["fuel", None], russian.FUELS),
        body_class=_codes(counts["body_class", None], russian.BODIES),
        make=[
            MakeCount(value, count, _names(counts["model", make_key]))
            for filter_name, make_key, value, count in rows
            if filter_name == "make" and _is_offered(value)
        ],
        **{name: Range(*ends) for name, ends in ranges.items()},
    )


def _codes(counts: Mapping[str, int], labels: Mapping[Any, str]) -> list[CodeCount]:
    return [CodeCount(code, count, labels[code]) for code, count in counts.items() if code in labels]


def _names(counts: Mapping[str, int]) -> list[NameCount]:
    return [NameCount(name, count) for name, count in counts.items() if _is_offered(name)]


def _is_offered(name: str) -> bool:
    """A card would show any other name changed, and the filter would split one at its comma."""
    return guard.term(name) == name and "," not in name
