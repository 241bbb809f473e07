"""A page's end as an opaque string: the sort, the last car's sort key and its id."""

import base64
from datetime import datetime
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from tazzz_assets.cards.query import BadParameter, Sort

Bigint = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class Position(NamedTuple):
    sort: Sort
    key: Bigint | Annotated[datetime, Meta(tz=True)] | None
    car_id: Bigint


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
