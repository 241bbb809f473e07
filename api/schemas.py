"""Replies as OpenAPI describes them. Cards are served as stored bytes and never pass through these."""

from typing import Annotated

from msgspec import Meta, Struct, defstruct, structs

from tazzz_assets.cards.build.schema import FeedCard, FullCard
from tazzz_assets.cards.read.full_overlays import FullOverlays
from tazzz_assets.cards.read.overlays import Overlays

# A struct can inherit fields from only one base.
_OVERLAYS = [(field.name, field.type) for field in structs.fields(Overlays)]
_FULL_OVERLAYS = _OVERLAYS + [(field.name, field.type) for field in structs.fields(FullOverlays)]
CarInList = defstruct("CarInList", _OVERLAYS, bases=(FeedCard,), kw_only=True, module=__name__)
CarInFull = defstruct("CarInFull", _FULL_OVERLAYS, bases=(FullCard,), kw_only=True, module=__name__)


class CarPage(Struct):
    items: list[CarInList]  # type: ignore[valid-type]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page.")]


class CatalogPage(CarPage):
    total: Annotated[int, Meta(description="The cars that pass the filters, on all pages.")]


class ServiceState(Struct):
    status: str
