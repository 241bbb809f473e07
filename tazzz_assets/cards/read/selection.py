"""A selection: SQL that names which cars to show. Only constants are spliced; values are parameters."""

from typing import Any, NamedTuple

from tazzz_assets.cards.read import overlays


class Statement(NamedTuple):
    sql: str
    parameters: dict[str, Any]


class Selection(NamedTuple):
    """SQL that gives the columns of `select_cars`, for only those cars that the reader may see."""

    sql: str
    parameters: dict[str, Any]
    order: str = "sort_key, id"
    limit: int | None = None  # A row beyond it is not shown, and says that more follow.
    # One plan suits every value of its parameters, so the statement may be prepared.
    has_fixed_plan: bool = False


# Lists show active cars alone; by its id, anyone may also see a car that is sold or removed.
IS_VISIBLE = "car.status <> 'draft'"
CAR_COLUMNS = ("id", "rev", *overlays.CAR_COLUMNS)


def select_cars(sort_key: str) -> str:
    """Returns the start of every selection; joins, conditions and a limit follow it."""
    columns = ", ".join(f"car.{name}" for name in CAR_COLUMNS)
    return f"SELECT {columns}, {sort_key} AS sort_key FROM parsed_cars AS car"


def select_car(car_id: int) -> Selection:
    sql = f"{select_cars('car.id')} WHERE id = %(car_id)s AND {IS_VISIBLE}"
    return Selection(sql, {"car_id": car_id}, has_fixed_plan=True)
