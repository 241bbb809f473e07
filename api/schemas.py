"""The replies that hold cards. Cards are sent as stored bytes, so these structs only describe them."""

from typing import Annotated, Any

from litestar import MediaType, Response
from litestar.openapi import ResponseSpec
from msgspec import UNSET, Meta, Struct, UnsetType, defstruct, structs

from tazzz_assets.cards.build.schema import FeedCard, FullCard
from tazzz_assets.cards.read.full_overlays import FullOverlays
from tazzz_assets.cards.read.market_overlays import MarketOverlays
from tazzz_assets.cards.read.overlays import Overlays
from tazzz_assets.catalog.suggestions import Suggestion

# A struct can inherit fields from only one base.
_OVERLAYS = [
    (field.name, field.type) for each in (MarketOverlays, Overlays) for field in structs.fields(each)
]
_FULL_OVERLAYS = _OVERLAYS + [(field.name, field.type) for field in structs.fields(FullOverlays)]
CarInList = defstruct("CarInList", _OVERLAYS, bases=(FeedCard,), kw_only=True, module=__name__)
CarInFull = defstruct("CarInFull", _FULL_OVERLAYS, bases=(FullCard,), kw_only=True, module=__name__)


class CarPage(Struct):
    items: list[CarInList]  # type: ignore[valid-type]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page.")]


class CatalogPage(CarPage):
    total: Annotated[int, Meta(description="The cars that pass the filters, on all pages.")]
    understood: Annotated[
        dict[str, Any] | UnsetType, Meta(description="With q: the filters read from it, by their parameters.")
    ] = UNSET
    unmatched_words: Annotated[
        list[str] | UnsetType,
        Meta(description="With q: its words that are no filter and that no car has. They empty the page."),
    ] = UNSET


class Suggestions(Struct):
    items: list[Suggestion]


def json_reply(body: bytes) -> Response[bytes]:
    return Response(body, media_type=MediaType.JSON)


def described(schema: type[Struct], description: str, status: int = 200) -> dict[int, ResponseSpec]:
    """Returns a route's `responses` for the bytes that it sends with `json_reply`."""
    return {status: ResponseSpec(schema, description=description, generate_examples=False)}
