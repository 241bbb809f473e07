"""Replies as OpenAPI describes them. Cards are served as stored bytes and never pass through these."""

from typing import Annotated

from msgspec import Meta, Struct

from tazzz_assets.cards.schema import FeedCard, FullCard

IsNew = Annotated[bool, Meta(description="First seen within 24 hours.")]


class CarInList(FeedCard, kw_only=True):
    is_favorite: bool
    is_new: IsNew


class CarInFull(FullCard, kw_only=True):
    is_favorite: bool
    is_new: IsNew


class CarPage(Struct):
    items: list[CarInList]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page.")]


class ServiceState(Struct):
    status: str
