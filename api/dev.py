"""The developer API: cards in bulk, by advert URL, and the feed of changes."""

import math
import re
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from litestar import Controller, MediaType, Request, Response, get
from litestar.exceptions import ClientException, NotAuthorizedException, TooManyRequestsException
from litestar.openapi import ResponseSpec
from litestar.openapi.spec import OpenAPIType, Operation, Parameter, Schema, SecurityScheme
from litestar.status_codes import HTTP_410_GONE
from litestar.types import ControllerRouterHandler
from msgspec import Meta, Struct

from api.auth import WrongKey
from api.cards import DELIVERY_CITY, read_cards
from api.cars import full_card
from api.dev_parameters import own_parameters, parse_limit, single
from api.problems import documented
from api.schemas import CarInFull
from resources.cursors import MAX_CURSOR_CHARS
from resources.settings.rollout import Surface
from tazzz_assets.audience.changes.cursors import decode_feed_cursor
from tazzz_assets.audience.changes.feed import ChangePage, OutdatedCursor, read_feed
from tazzz_assets.audience.changes.keys import admission
from tazzz_assets.audience.changes.log import number_changes
from tazzz_assets.audience.changes.selections import MAX_URL_CHARS, cards_by_id, select_active, select_advert
from tazzz_assets.cards.read.reading import Form
from tazzz_assets.catalog.query import BadParameter

KEY_HEADER = "X-API-Key"
KEY_SCHEMES = {
    "developer": SecurityScheme(
        type="apiKey",
        name=KEY_HEADER,
        security_scheme_in="header",
        description="From `tazzz keys create NAME`.",
    )
}
MAX_IDS = 100
# So that a page of the default size is one request to /dev/cars.
DEFAULT_CHANGES = MAX_IDS
MAX_CHANGES = 1000

_FAULTS = documented(
    BAD_REQUEST="A parameter is wrong.",
    UNAUTHORIZED="The key is missing, unknown or revoked.",
    TOO_MANY_REQUESTS="The key's limit is reached. Retry-After gives the seconds to wait.",
    SERVICE_UNAVAILABLE="The database is not answering.",
)


class CarBatch(Struct):
    items: Annotated[list[CarInFull], Meta(description="In the order asked for.")]  # type: ignore[valid-type]
    missing: Annotated[list[int], Meta(description="The ids of no active car. A mirror drops them.")]


@dataclass
class CarsOperation(Operation):
    def __post_init__(self) -> None:
        car_id = Schema(type=OpenAPIType.INTEGER, minimum=-(2**63), maximum=2**63 - 1)
        ids = Schema(type=OpenAPIType.ARRAY, items=car_id, min_items=1, max_items=MAX_IDS)
        self.parameters = [Parameter("ids", "query", ids, required=True, explode=False), DELIVERY_CITY]


@dataclass
class LookupOperation(Operation):
    def __post_init__(self) -> None:
        url = Schema(type=OpenAPIType.STRING, min_length=1, max_length=MAX_URL_CHARS)
        self.parameters = [
            Parameter("url", "query", url, "An advert's address.", required=True),
            DELIVERY_CITY,
        ]


@dataclass
class ChangesOperation(Operation):
    def __post_init__(self) -> None:
        cursor = Schema(type=OpenAPIType.STRING, max_length=MAX_CURSOR_CHARS)
        limit = Schema(type=OpenAPIType.INTEGER, minimum=1, maximum=MAX_CHANGES, default=DEFAULT_CHANGES)
        self.parameters = [
            Parameter(
                "cursor", "query", cursor, "The last next_cursor. Without it, every active car is listed."
            ),
            Parameter("limit", "query", limit),
        ]


async def requires_key(connection: Any, _: object) -> None:
    state, challenge = connection.app.state, {"WWW-Authenticate": "ApiKey"}
    key = connection.headers.get(KEY_HEADER, "").strip()
    if not key:
        raise NotAuthorizedException(f"Send a developer key as `{KEY_HEADER}`.", headers=challenge)
    rows = await state.pool.fetch(*admission(key, state.settings.developer_requests_per_minute))
    if not rows:
        raise WrongKey("The key is unknown or revoked.", headers=challenge)
    ((is_admitted, per_minute),) = rows
    if not is_admitted:
        raise TooManyRequestsException(
            f"This key may make {per_minute:,} requests a minute.",
            headers={"Retry-After": str(math.ceil(60 / per_minute))},
        )


class DeveloperController(Controller):
    path = "/dev"
    tags = ("Developers",)
    guards = (requires_key,)
    security = ({"developer": []},)

    @get(
        "/cars",
        operation_id="getCarsInBulk",
        summary="The full cards of active cars",
        operation_class=CarsOperation,
        responses={
            200: ResponseSpec(CarBatch, description="Full cards.", generate_examples=False),
            **_FAULTS,
        },
    )
    async def get_cars(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        car_ids = _car_ids(own_parameters(request, "ids", DELIVERY_CITY.name)["ids"])
        cards = cards_by_id(await read_cards(request, select_active(car_ids), Surface.FULL, Form.FULL))
        items = b",".join(cards[each] for each in car_ids if each in cards)
        missing = msgspec.json.encode([each for each in car_ids if each not in cards])
        return Response(b'{"items":[%b],"missing":%b}' % (items, missing), media_type=MediaType.JSON)

    @get(
        "/lookup",
        operation_id="lookUpAdvert",
        summary="The full card of the car in an advert, also of a sold one; the advert is not fetched",
        operation_class=LookupOperation,
        responses={
            200: ResponseSpec(CarInFull, description="The full card.", generate_examples=False),
            **documented(NOT_FOUND="No car has that advert."),
            **_FAULTS,
        },
    )
    async def look_up(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        url = single(own_parameters(request, "url", DELIVERY_CITY.name), "url")
        if url is None:
            raise BadParameter("url", "is required")
        return await full_card(request, select_advert(url), "car with this advert")

    @get(
        "/changes",
        operation_id="listChanges",
        summary="Every active car, and then what changes",
        operation_class=ChangesOperation,
        responses=_FAULTS
        | documented(GONE="Retention or a restore has outdated the cursor; start without one."),
    )
    async def list_changes(self, request: Request[Any, Any, Any]) -> ChangePage:
        given = own_parameters(request, "cursor", "limit")
        limit = parse_limit(single(given, "limit"), DEFAULT_CHANGES, MAX_CHANGES)
        cursor = decode_feed_cursor(text) if (text := single(given, "cursor")) else None
        if cursor is None:  # Or the log would repeat what the listing is about to give.
            await number_backlog(request)
        try:
            page: ChangePage = await request.app.state.write_pool.run(
                lambda conn: read_feed(conn, cursor, limit)
            )
        except OutdatedCursor as error:
            raise ClientException(str(error), status_code=HTTP_410_GONE) from error
        return page


async def number_backlog(request: Request[Any, Any, Any]) -> None:
    """A connection for each batch, so that other requests get theirs in between."""
    while await request.app.state.write_pool.run(number_changes):
        pass


def _car_ids(texts: list[str]) -> list[int]:
    parts = [part.strip() for text in texts for part in text.split(",") if part.strip()]
    if not 1 <= len(parts) <= MAX_IDS:
        raise BadParameter("ids", f"expected 1 to {MAX_IDS} ids, separated by commas")
    for part in parts:
        if not re.fullmatch("-?[0-9]{1,19}", part) or not -(2**63) <= int(part) < 2**63:
            raise BadParameter("ids", f"{part[:50]!r} is not a 64-bit integer")
    return list(dict.fromkeys(map(int, parts)))


HANDLERS: list[ControllerRouterHandler] = [DeveloperController]
