"""The SQL that picks which cars to show. Only constants are spliced; values are parameters."""

from typing import Any, NamedTuple

from resources.queries import load_queries
from tazzz_assets.cards import overlays
from tazzz_assets.cards.conditions import Conditions
from tazzz_assets.cards.cursors import Position, decode_cursor, encode_cursor
from tazzz_assets.cards.query import CarFilter, PageQuery, Sort
from tazzz_assets.cards.text_search import names_in


class Order(NamedTuple):
    column: str
    direction: str

    @property
    def as_shown(self) -> str:
        return f"sort_key {self.direction} NULLS LAST, id"

    @property
    def as_indexed(self) -> str:
        """Ties go by rising id. As ~id falls when id rises, both keys run the same way."""
        return f"{self.column} {self.direction} NULLS LAST, {'id' if self.direction == 'ASC' else '~id DESC'}"


class Statement(NamedTuple):
    sql: str
    parameters: dict[str, Any]


class Selection(NamedTuple):
    """Its SQL gives the columns of `select_cars` and admits only cars that the reader may see."""

    sql: str
    parameters: dict[str, Any]
    order: str = "sort_key, id"
    limit: int | None = None  # A row beyond it is not shown, and says that more follow.
    # One plan suits every value of its parameters, so the statement may be prepared.
    has_fixed_plan: bool = False


# Each has an index of its own in that order, which also holds every filtered column but the words.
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
# Enough to fill a page where one car in a hundred has the words, in a few milliseconds.
MAX_CARS_WALKED_FOR_WORDS = 3000

_CAR_COLUMNS = ("id", "rev", *overlays.CAR_COLUMNS)
_BY_WORDS = load_queries(__file__)["by_words"].as_string()


def select_cars(sort_key: str, *more_columns: str) -> str:
    """The start of every selection; joins, conditions and a limit follow it."""
    columns = ", ".join(f"car.{name}" for name in (*_CAR_COLUMNS, *more_columns))
    return f"SELECT {columns}, {sort_key} AS sort_key FROM parsed_cars AS car"


def select_car(car_id: int) -> Selection:
    sql = f"{select_cars('car.id')} WHERE id = %(car_id)s AND {IS_VISIBLE}"
    return Selection(sql, {"car_id": car_id}, has_fixed_plan=True)


def select_page(query: PageQuery) -> Selection:
    conditions, order, limit = Conditions(query), ORDERS[query.sort], query.limit + 1
    place: dict[str, Any] = {}
    stretches = ["true"]
    if query.cursor:
        _, key, car_id = decode_cursor(query.cursor, query.sort)
        place = {"key": key, "car_id": car_id}
        stretches = _stretches_after(order, has_key=key is not None)
    sql = (_page_by_words if conditions.tsquery else _page)(conditions, stretches, order, limit)
    # Without filters, any page is a walk along the sort's index from a given place.
    has_fixed_plan = not conditions.parameters
    return Selection(sql, conditions.parameters | place, order.as_shown, query.limit, has_fixed_plan)


def next_cursor(query: PageQuery, continues_after: tuple[Any, int] | None) -> str | None:
    return encode_cursor(Position(query.sort, *continues_after)) if continues_after else None


def filter_conditions(wanted: CarFilter) -> Statement:
    conditions = Conditions(wanted)
    return Statement(conditions.whole(), conditions.parameters)


def _page(conditions: Conditions, stretches: list[str], order: Order, limit: int) -> str:
    select = select_cars(order.column)
    walks = [_walk(select, where, stretches, order, limit) for where in conditions.alternatives()]
    if len(walks) == 1:
        return walks[0]
    return f"({') UNION ('.join(walks)}) ORDER BY {order.as_shown} LIMIT {limit:d}"


def _page_by_words(conditions: Conditions, stretches: list[str], order: Order, limit: int) -> str:
    def walk(where: str, cars: int = MAX_CARS_WALKED_FOR_WORDS) -> str:
        return _walk(select_cars(order.column, "search_words"), where, stretches, order, cars)

    names = names_in(conditions.q)
    where, split = conditions.without_words(), conditions.split_by(names)
    named = f"{where} AND {split.are_named}"
    return _BY_WORDS.format(
        columns=", ".join((*_CAR_COLUMNS, "sort_key")),
        walk=walk("false" if "model" in names.values else where),  # Few models are common enough.
        named_walk=walk(named, limit) if names.are_all_words else walk(named),
        words=conditions.words(),
        every_car=f"{select_cars(order.column)} WHERE {where}",
        after_cursor=" OR ".join(stretches),
        tsquery=conditions.tsquery,
        tsquery_of_others=split.tsquery_of_others,
        order=order.as_shown,
        limit=limit,
    )


def _walk(select: str, where: str, stretches: list[str], order: Order, limit: int) -> str:
    """Branches with limits run in turn, never in parallel, so the second is read only to fill up."""
    ending = f"ORDER BY {order.as_indexed} LIMIT {limit:d}"
    branches = [f"{select} WHERE {where} AND {stretch} {ending}" for stretch in stretches]
    return branches[0] if len(branches) == 1 else f"({') UNION ALL ('.join(branches)}) LIMIT {limit:d}"


def _stretches_after(order: Order, *, has_key: bool) -> list[str]:
    """After a car come the later ones that have a key, then the nulls. An OR would scan from the top."""
    tie, after, last = ("~id", "<", "~%(car_id)s::bigint")
    if order.direction == "ASC":
        tie, after, last = ("id", ">", "%(car_id)s::bigint")
    if not has_key:
        return [f"{order.column} IS NULL AND {tie} {after} {last}"]
    if order.column == "first_seen_at":  # Never null.
        return [f"(first_seen_at, {tie}) {after} (%(key)s, {last})"]
    return [f"({order.column}, {tie}) {after} (%(key)s::bigint, {last})", f"{order.column} IS NULL"]
