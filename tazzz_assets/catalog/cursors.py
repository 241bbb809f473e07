"""A page's end as an opaque string: the sort, the last car's sort key and its id."""

from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

from msgspec import Meta

from resources import cursors
from resources.cursors import BadCursor, Bigint
from resources.cursors import encode_cursor as encode_cursor  # FORWARD
from tazzz_assets.catalog.sorts import TIME_ZERO, Sort

_MICROSECOND = timedelta(microseconds=1)


class Position(NamedTuple):
    """The end of a page, as its cursor holds it: the sort, and the last car's key and id."""

    sort: Sort
    key: Bigint | Annotated[datetime, Meta(tz=True)] | None
    car_id: Bigint

    @classmethod
    def from_number(cls, sort: Sort, number: int | None, car_id: int) -> "Position":
        """Returns the position of a car whose value in the sort's column of `NUMBERS` is `number`."""
        is_time = sort is Sort.NEWEST and number is not None
        return cls(sort, TIME_ZERO + (number or 0) * _MICROSECOND if is_time else number, car_id)

    @property
    def number(self) -> int | None:
        return (self.key - TIME_ZERO) // _MICROSECOND if isinstance(self.key, datetime) else self.key


def decode_position(cursor: str, sort: Sort) -> Position:
    """Returns the position in a cursor, which must belong to `sort`."""
    position = cursors.decode_cursor(cursor, Position)
    if position.sort is not sort:
        raise BadCursor(f"belongs to sort={position.sort}, not sort={sort}")
    if isinstance(position.key, datetime) != (sort is Sort.NEWEST):
        raise BadCursor
    return position


decode_cursor = decode_position  # FORWARD
