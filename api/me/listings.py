"""A visitor's own listings. Every step but deleting answers with the owner's card."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from litestar import Request, Response, delete, get, patch, post, put
from litestar.exceptions import ClientException
from litestar.openapi import ResponseSpec
from litestar.params import FromPath
from litestar.status_codes import HTTP_200_OK, HTTP_201_CREATED
from msgspec import Struct

from api.auth import required_visitor_id
from api.bodies import BODY_FAULTS, described_body, read_body
from api.cards import DELIVERY_CITY, reader_of
from api.cars import OneCardOperation, full_card, parse_car_id
from api.me.controller import FAULTS, PAGE_RESPONSES, OwnPageOperation, VisitorController, own_page, write
from api.openapi import FullCardOperation
from api.problems import documented
from api.schemas import CarInFull
from tazzz_assets.audience.visitors import own_listings
from tazzz_assets.audience.visitors.form import Facts, ListingChanges, WholeListing, changes_in
from tazzz_assets.audience.visitors.selections import select_own_listing, select_own_listings
from tazzz_assets.listings.errors import BadListing

MAX_BODY_BYTES = 512 * 1024

_CARD = ResponseSpec(CarInFull, description="The owner's card.", generate_examples=False)
_MISSING = FAULTS | documented(NOT_FOUND="The visitor has no such listing.")
_ONE = {HTTP_200_OK: _CARD, **_MISSING}
_STEP = _ONE | documented(CONFLICT="The listing's state does not allow it.")


@dataclass
class CreateOperation(OneCardOperation):
    def __post_init__(self) -> None:
        self.parameters, self.request_body = [DELIVERY_CITY], described_body(WholeListing)


@dataclass
class ReplaceOperation(OneCardOperation):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.request_body = described_body(WholeListing)


@dataclass
class EditOperation(OneCardOperation):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.request_body = described_body(ListingChanges)


class ListingsController(VisitorController):
    path = "/me/listings"
    request_max_body_size = MAX_BODY_BYTES

    @get(
        operation_id="listOwnListings",
        summary="The visitor's listings in every state, the latest first",
        operation_class=OwnPageOperation,
        responses=PAGE_RESPONSES,
    )
    async def list_listings(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        return await own_page(request, select_own_listings)

    @post(
        operation_id="createListing",
        summary="Write a draft",
        operation_class=CreateOperation,
        responses={HTTP_201_CREATED: _CARD}
        | FAULTS
        | BODY_FAULTS
        | documented(CONFLICT="The limit is reached."),
    )
    async def create_listing(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        reader_of(request)  # A wrong parameter must be refused before anything is written.
        limit = request.app.state.settings.max_own_listings
        car_id = await write(request, own_listings.create, await _changes(request, WholeListing), limit)
        reply = await _own_card(request, car_id)
        reply.set_header("Location", f"/me/listings/{car_id}")
        return reply

    @get(
        "/{id:str}",
        operation_id="getOwnListing",
        summary="The owner's card",
        operation_class=OneCardOperation,
        responses=_ONE,
    )
    async def get_listing(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        return await _own_card(request, parse_car_id(id))

    @put(
        "/{id:str}",
        operation_id="replaceListing",
        summary="Replace every field; a published listing goes back to moderation",
        operation_class=ReplaceOperation,
        responses=_ONE | BODY_FAULTS,
    )
    async def replace_listing(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        return await _step(request, own_listings.edit, id, await _changes(request, WholeListing))

    @patch(
        "/{id:str}",
        operation_id="editListing",
        summary="Change some fields, null clearing one; a published listing goes back to moderation",
        operation_class=EditOperation,
        responses=_ONE | BODY_FAULTS,
    )
    async def edit_listing(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        return await _step(request, own_listings.edit, id, await _changes(request, ListingChanges))

    @post(
        "/{id:str}/submit",
        operation_id="submitListing",
        summary="Send a listing to moderation",
        operation_class=OneCardOperation,
        status_code=HTTP_200_OK,
        responses=_STEP,
    )
    async def submit_listing(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        return await _step(request, own_listings.submit, id)

    @post(
        "/{id:str}/publish",
        operation_id="publishListing",
        summary="Bring back an approved listing that its owner unpublished",
        operation_class=OneCardOperation,
        status_code=HTTP_200_OK,
        responses=_STEP,
    )
    async def publish_listing(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        return await _step(request, own_listings.publish, id)

    @post(
        "/{id:str}/unpublish",
        operation_id="unpublishListing",
        summary="Take a listing off the site, or out of moderation",
        operation_class=OneCardOperation,
        status_code=HTTP_200_OK,
        responses=_ONE,
    )
    async def unpublish_listing(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        return await _step(request, own_listings.unpublish, id)

    @delete(
        "/{id:str}",
        operation_id="deleteListing",
        summary="Delete a listing for good",
        operation_class=FullCardOperation,
        responses=_MISSING,
    )
    async def delete_listing(self, id: FromPath[str], request: Request[Any, Any, Any]) -> None:
        await write(request, own_listings.delete, parse_car_id(id))


async def _changes(request: Request[Any, Any, Any], form: type[Struct]) -> Facts:
    try:
        return changes_in(await read_body(request, form))
    except BadListing as error:
        raise ClientException(str(error)) from error


async def _step(
    request: Request[Any, Any, Any], step: Callable[..., None], id_text: str, *arguments: object
) -> Response[bytes]:
    reader_of(request)
    car_id = parse_car_id(id_text)
    await write(request, step, car_id, *arguments)
    return await _own_card(request, car_id)


async def _own_card(request: Request[Any, Any, Any], car_id: int) -> Response[bytes]:
    return await full_card(
        request, select_own_listing(required_visitor_id(request), car_id), f"listing {car_id}"
    )
