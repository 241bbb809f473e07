"""A page's end as an opaque string: the sort, the last car's sort key and its id."""

import base64
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from tazzz_assets.catalog.query import BadParameter
from tazzz_assets.catalog.sorts import TIME_ZERO, Sort

Bigint = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
_MICROSECOND = timedelta(microseconds=1)


class Position(NamedTuple):
    sort: Sort
    key: Bigint | Annotated[datetime, Meta(tz=True)] | None
    car_id: Bigint

    @classmethod
    def from_number(cls, sort: Sort, number: int | None, car_id: int) -> "Position":
        """`number` is the value that the sort's `Order` names."""
        is_time = sort is Sort.NEWEST and number is not None
        return cls(sort, TIME_ZERO + (number or 0) * _MICROSECOND if is_time else number, car_id)

    @property
    def number(self) -> int | None:
        return (self.key - TIME_ZERO) // _MICROSECOND if isinstance(self.key, datetime) else self.key


def encode_cursor(position: Position) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(position)).rstrip(b"=").decode()


def decode_cursor(cursor: str, sort: Sort) -> Position:
    foreign = BadParameter("cursor", "is not a next_cursor that this API gave")
    try:
        position = msgspec.json.decode(
            base64.b64decode(cursor + "=" * (-len(cursor) % 4), b"-_", True), type=Position
        )
    except (ValueError, msgspec.DecodeError):
        raise foreign from None
    if position.sort is not sort:
        raise BadParameter("cursor", f"belongs to sort={position.sort}, not sort={sort}")
    if isinstance(position.key, datetime) != (sort is Sort.NEWEST):
        raise foreign
    return position
