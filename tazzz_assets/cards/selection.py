"""The SQL that picks which cars to show. Only constants are spliced; values are parameters."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tazzz_assets.cards import overlays
from tazzz_assets.cards.cursors import Position, decode_cursor, encode_cursor
from tazzz_assets.cards.query import RANGE_COLUMNS, CarFilter, PageQuery, Sort
from tazzz_assets.cards.text_search import to_tsquery
from tazzz_assets.enrichment.spelling import canonical_make, canonical_model


class Order(NamedTuple):
    column: str
    direction: str


class Statement(NamedTuple):
    sql: str
    parameters: dict[str, Any]


class Selection(NamedTuple):
    """Its SQL starts with `select_cars` and admits only cars that the reader may see."""

    sql: str
    parameters: dict[str, Any]
    order: str = "sort_key, id"
    limit: int | None = None  # A row beyond it is not shown, and says that more follow.
    # One plan suits every value of its parameters, so the statement may be prepared.
    has_fixed_plan: bool = False


# Each has an index of its own on (column direction NULLS LAST, id).
ORDERS = {
    Sort.NEWEST: Order("first_seen_at", "DESC"),
    Sort.PRICE_ASC: Order("price_rub", "ASC"),
    Sort.PRICE_DESC: Order("price_rub", "DESC"),
    Sort.LANDED_PRICE_ASC: Order("landed_price_rub", "ASC"),
    Sort.YEAR_DESC: Order("year", "DESC"),
    Sort.MILEAGE_ASC: Order("mileage_km", "ASC"),
}
# Lists show active cars alone; by its id, anyone may also see a car that is sold or removed.
IS_VISIBLE = "car.status <> 'draft'"
_AS_SHOWN = {"power_hp": "coalesce(power_hp, estimated_power_hp)"}


def select_cars(sort_key: str) -> str:
    """The start of every selection; joins, conditions and a limit follow it."""
    columns = ", ".join(f"car.{name}" for name in ("id", "rev", *overlays.CAR_COLUMNS))
    return f"SELECT {columns}, {sort_key} AS sort_key FROM parsed_cars AS car"


def select_car(car_id: int) -> Selection:
    sql = f"{select_cars('car.id')} WHERE id = %(car_id)s AND {IS_VISIBLE}"
    return Selection(sql, {"car_id": car_id}, has_fixed_plan=True)


def select_page(query: PageQuery) -> Selection:
    where, parameters = filter_conditions(query)
    column, direction = ORDERS[query.sort]
    stretches = ["true"]
    if query.cursor:
        _, key, car_id = decode_cursor(query.cursor, query.sort)
        parameters |= {"key": key, "car_id": car_id}
        stretches = _stretches_after(column, direction, has_key=key is not None)
    order = f"sort_key {direction} NULLS LAST, id"
    ending = f"ORDER BY {order} LIMIT {query.limit + 1:d}"
    select = select_cars(column)
    branches = [f"({select} WHERE {where} AND {stretch} {ending})" for stretch in stretches]
    sql = branches[0] if len(branches) == 1 else f"{' UNION ALL '.join(branches)} {ending}"
    return Selection(sql, parameters, order, query.limit, has_fixed_plan=not parameters)


def next_cursor(query: PageQuery, continues_after: tuple[Any, int] | None) -> str | None:
    return encode_cursor(Position(query.sort, *continues_after)) if continues_after else None


def _stretches_after(column: str, direction: str, *, has_key: bool) -> list[str]:
    """After a car come the rest of its tie, later keys, then nulls. An OR would scan from the top."""
    if not has_key:
        return [f"{column} IS NULL AND id > %(car_id)s"]
    later = f"{column} {'<' if direction == 'DESC' else '>'} %(key)s"
    nulls = [] if column == "first_seen_at" else [f"{column} IS NULL"]
    return [f"{column} = %(key)s AND id > %(car_id)s", later, *nulls]


def filter_conditions(wanted: CarFilter) -> Statement:
    conditions = ["status = 'active'"]
    parameters: dict[str, Any] = {}

    def bind(value: object) -> str:
        name = f"value_{len(parameters)}"
        parameters[name] = value
        return f"%({name})s"

    for column in ("platform", "fuel", "body_class"):
        if codes := getattr(wanted, column):
            conditions.append(f"{column} IN ({', '.join(bind(str(code)) for code in codes)})")
    for column, canonical in (("make", canonical_make), ("model", canonical_model)):
        if names := _spellings(getattr(wanted, column), canonical):
            conditions.append(f"lower({column}) IN ({', '.join(f'lower({bind(name)})' for name in names)})")
    for column in RANGE_COLUMNS:
        for end, operator in (("min", ">="), ("max", "<=")):
            if (bound := getattr(wanted, f"{column}_{end}")) is not None:
                conditions.append(f"{_AS_SHOWN.get(column, column)} {operator} {bind(bound)}")
    if wanted.q:
        tsquery = to_tsquery(wanted.q)
        conditions.append(f"search_words @@ {bind(tsquery)}::tsquery" if tsquery else "false")
    return Statement(" AND ".join(conditions), parameters)


def _spellings(names: Sequence[str], canonical: Callable[[str], str | None]) -> list[str]:
    """As typed too, for a row that was written by hand."""
    both = (spelling for name in names for spelling in (name, canonical(name)) if spelling)
    return list({spelling.lower(): spelling for spelling in both}.values())
