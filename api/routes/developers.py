"""The developer API: cards in bulk, a card by its advert's URL, and the feed of changes."""

from typing import Annotated

import msgspec
from litestar import Controller, Response, get
from litestar.params import QueryParameter
from msgspec import Meta, Struct

from api.auth import requires_key
from api.dependencies import WithReader, WithServices
from api.errors import READ_FAULTS, documented
from api.routes.cars import full_card
from api.schemas import CarInFull, described, json_reply
from resources.cursors import MAX_CURSOR_CHARS, Bigint
from resources.settings.rollout import Surface
from tazzz_assets.audience.changes.feed import ChangePage, decode_feed_cursor, read_feed
from tazzz_assets.audience.selections import MAX_URL_CHARS, cards_by_id, select_active, select_advert
from tazzz_assets.cards.read.reading import Form

MAX_IDS = 100
# A page of changes of the default size takes one request to /dev/cars.
DEFAULT_CHANGES = MAX_IDS
MAX_CHANGES = 1000

_FAULTS = READ_FAULTS | documented(
    UNAUTHORIZED="The key is missing, unknown or revoked.",
    TOO_MANY_REQUESTS="The key's limit is reached. Retry-After gives the seconds to wait.",
)
_IDS = QueryParameter(min_items=1, max_items=MAX_IDS)
_URL = QueryParameter(min_length=1, max_length=MAX_URL_CHARS, description="An advert's address.")
_CURSOR = QueryParameter(
    max_length=MAX_CURSOR_CHARS, description="The last next_cursor. Without it, every active car is listed."
)


class CarBatch(Struct):
    items: Annotated[list[CarInFull], Meta(description="In the order asked for.")]  # type: ignore[valid-type]
    missing: Annotated[list[int], Meta(description="The ids of no active car. A mirror drops them.")]


class DeveloperController(Controller):
    path = "/dev"
    tags = ("Developers",)
    guards = (requires_key,)
    security = ({"developer": []},)

    @get(
        "/cars",
        operation_id="getCarsInBulk",
        summary="The full cards of active cars",
        responses=described(CarBatch, "Full cards.") | _FAULTS,
    )
    async def get_cars(
        self, services: WithServices, ids: Annotated[list[Bigint], _IDS], reader: WithReader
    ) -> Response[bytes]:
        car_ids = list(dict.fromkeys(ids))
        cards = cards_by_id(
            await services.read_cards(reader, select_active(car_ids), Surface.FULL, Form.FULL)
        )
        items = b",".join(cards[each] for each in car_ids if each in cards)
        missing = msgspec.json.encode([each for each in car_ids if each not in cards])
        return json_reply(b'{"items":[%b],"missing":%b}' % (items, missing))

    @get(
        "/lookup",
        operation_id="lookUpAdvert",
        summary="The full card of the car in an advert, also of a sold one; the advert is not fetched",
        responses=described(CarInFull, "The full card.")
        | documented(NOT_FOUND="No car has that advert.")
        | _FAULTS,
    )
    async def look_up(
        self, services: WithServices, url: Annotated[str, _URL], reader: WithReader
    ) -> Response[bytes]:
        return await full_card(services, reader, select_advert(url), "car with this advert")

    @get(
        "/changes",
        operation_id="listChanges",
        summary="Every active car, and then what changes",
        responses=_FAULTS
        | documented(GONE="Retention or a restore has outdated the cursor; start without one."),
    )
    async def list_changes(
        self,
        services: WithServices,
        cursor: Annotated[str | None, _CURSOR] = None,
        limit: Annotated[int, QueryParameter(ge=1, le=MAX_CHANGES)] = DEFAULT_CHANGES,
    ) -> ChangePage:
        position = decode_feed_cursor(cursor) if cursor else None
        if position is None:  # The log would otherwise repeat what the listing is about to give.
            await services.number_backlog()
        return await services.write_pool.run(read_feed, position, limit)
