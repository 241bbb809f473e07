"""The cars that a visitor's own pages show."""

from tazzz_assets.cards.read.selection import IS_VISIBLE, Selection, select_car, select_cars
from tazzz_assets.catalog.query import PageQuery
from tazzz_assets.catalog.sorts import Sort, decode_position

_IS_OWN = "EXISTS (SELECT FROM visitor_listings WHERE car_id = car.id AND visitor_id = %(visitor_id)s)"
_ORDER = "sort_key DESC, id"


def select_car_for(visitor_id: str | None, car_id: int) -> Selection:
    if visitor_id is None:
        return select_car(car_id)
    return _select_one(f"({IS_VISIBLE} OR {_IS_OWN})", visitor_id, car_id)


def select_own_listing(visitor_id: str, car_id: int) -> Selection:
    return _select_one(_IS_OWN, visitor_id, car_id)


def select_favorites(visitor_id: str, query: PageQuery) -> Selection:
    return _select_latest("visitor_favorites", "added_at", IS_VISIBLE, visitor_id, query)


def select_history(visitor_id: str, query: PageQuery) -> Selection:
    return _select_latest("visitor_views", "viewed_at", IS_VISIBLE, visitor_id, query)


def select_own_listings(visitor_id: str, query: PageQuery) -> Selection:
    return _select_latest("visitor_listings", "created_at", "true", visitor_id, query)


def _select_one(condition: str, visitor_id: str, car_id: int) -> Selection:
    sql = f"{select_cars('car.id')} WHERE car.id = %(car_id)s AND {condition}"
    return Selection(sql, {"visitor_id": visitor_id, "car_id": car_id})


def _select_latest(table: str, column: str, condition: str, visitor_id: str, query: PageQuery) -> Selection:
    parameters: dict[str, object] = {"visitor_id": visitor_id}
    if query.cursor:
        _, parameters["key"], parameters["car_id"] = decode_position(query.cursor, Sort.NEWEST)
        condition += f" AND {column} <= %(key)s AND ({column} < %(key)s OR car_id > %(car_id)s)"
    # It is sorted before the join, so that a page reads the rows of its own cars and of no others.
    sql = f"""{select_cars(f"own.{column}")} JOIN (
        SELECT car_id, {column} FROM {table} WHERE visitor_id = %(visitor_id)s ORDER BY {column} DESC, car_id
    ) AS own ON own.car_id = car.id
    WHERE {condition} ORDER BY sort_key DESC, own.car_id LIMIT {query.limit + 1:d}"""
    return Selection(sql, parameters, _ORDER, query.limit)
