"""A visitor's alerts, and what they have collected. Another visitor's id answers as a missing one does."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from litestar import MediaType, Request, Response, delete, get, post
from litestar.exceptions import ClientException, NotFoundException
from litestar.openapi import ResponseSpec
from litestar.params import FromPath
from litestar.status_codes import HTTP_409_CONFLICT
from litestar.types import ControllerRouterHandler
from msgspec import Meta, Struct, defstruct

from api.alerts_form import AlertForm, read_form
from api.bodies import BODY_FAULTS, described_body, read_body
from api.cards import DELIVERY_CITY, read_cards
from api.dev import number_backlog
from api.dev_parameters import own_parameters, single
from api.me.controller import FAULTS, TOKEN_FAULTS, OwnPageOperation, VisitorController, write
from api.openapi import FullCardOperation
from api.problems import documented
from api.schemas import CarInList
from resources.settings.rollout import Surface
from tazzz_assets.audience.changes import alerts
from tazzz_assets.audience.changes.alerts import Alert, Match, TooManyAlerts, advance_alert, read_matches
from tazzz_assets.audience.changes.selections import cards_by_id, select_active
from tazzz_assets.cards.read.reading import Form
from tazzz_assets.catalog.query import BadParameter, parse_query

MAX_BODY_BYTES = 64 * 1024

_MISSING = FAULTS | documented(NOT_FOUND="The visitor has no such alert.")
MatchedCard = defstruct("MatchedCard", [("match", Match)], bases=(CarInList,), kw_only=True, module=__name__)


class AlertList(Struct):
    items: list[Alert]


class MatchPage(Struct):
    items: list[MatchedCard]  # type: ignore[valid-type]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page.")]


@dataclass
class CreateOperation(FullCardOperation):
    def __post_init__(self) -> None:
        self.request_body = described_body(AlertForm)


@dataclass
class MatchesOperation(OwnPageOperation):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.parameters = [*(FullCardOperation().parameters or ()), *(self.parameters or ())]


class AlertsController(VisitorController):
    path = "/me/alerts"
    request_max_body_size = MAX_BODY_BYTES

    @post(
        operation_id="createAlert",
        summary="Save a filter, which collects new matches and price drops from now on",
        operation_class=CreateOperation,
        responses=FAULTS | BODY_FAULTS | documented(CONFLICT="The limit is reached."),
    )
    async def create_alert(self, request: Request[Any, Any, Any]) -> Response[Alert]:
        name, wanted = read_form(await read_body(request, AlertForm))
        await number_backlog(request)
        try:
            alert = await write(
                request, alerts.create_alert, name, wanted, request.app.state.settings.max_alerts
            )
        except TooManyAlerts as error:
            raise ClientException(str(error), status_code=HTTP_409_CONFLICT) from error
        return Response(alert, headers={"Location": f"/me/alerts/{alert.id}"})

    @get(
        operation_id="listAlerts",
        summary="All the visitor's alerts, the latest first",
        responses=TOKEN_FAULTS,
    )
    async def list_alerts(self, request: Request[Any, Any, Any]) -> AlertList:
        return AlertList(await write(request, alerts.read_alerts))

    @get(
        "/{id:str}",
        operation_id="getAlert",
        summary="One alert",
        operation_class=FullCardOperation,
        responses=_MISSING,
    )
    async def get_alert(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Alert:
        return await _own_alert(request, id)

    @delete(
        "/{id:str}",
        operation_id="deleteAlert",
        summary="Delete an alert with its matches",
        operation_class=FullCardOperation,
        responses=_MISSING,
    )
    async def delete_alert(self, id: FromPath[str], request: Request[Any, Any, Any]) -> None:
        await write(request, alerts.delete_alert, (await _own_alert(request, id)).id)

    @get(
        "/{id:str}/matches",
        operation_id="listAlertMatches",
        summary="New matches and price drops of cars still on sale, the latest first",
        operation_class=MatchesOperation,
        responses={
            200: ResponseSpec(MatchPage, description="Feed cards.", generate_examples=False),
            **_MISSING,
        },
    )
    async def list_matches(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        before_position, limit = _paging(request)
        alert, pool = await _own_alert(request, id), request.app.state.write_pool
        await number_backlog(request)
        while await pool.run(lambda conn: advance_alert(conn, alert.id)):
            pass
        found = await pool.run(lambda conn: read_matches(conn, alert.id, before_position, limit + 1))
        shown = found[:limit]
        cards = await read_cards(
            request, select_active(each.car_id for each in shown), Surface.PERSONAL, Form.FEED
        )
        by_id = cards_by_id(cards)
        items = [
            b'%b,"match":%b}' % (by_id[each.car_id][:-1], msgspec.json.encode(each.match))
            for each in shown
            if each.car_id in by_id
        ]
        next_cursor = str(shown[-1].position) if len(found) > limit else None
        return Response(cards._replace(items=items).as_page(next_cursor), media_type=MediaType.JSON)


async def _own_alert(request: Request[Any, Any, Any], id_text: str) -> Alert:
    if not re.fullmatch("-?[0-9]{1,100}", id_text):
        raise BadParameter("id", "expected an integer")
    alert = await write(request, alerts.read_alert, int(id_text))
    if alert is None:
        raise NotFoundException(f"There is no alert {id_text}.")
    return alert


def _paging(request: Request[Any, Any, Any]) -> tuple[int | None, int]:
    given = own_parameters(request, "limit", "cursor", DELIVERY_CITY.name)
    cursor = single(given, "cursor")
    if cursor and not re.fullmatch("[0-9]{1,18}", cursor):
        raise BadParameter("cursor", "is not a next_cursor that this route gave")
    return int(cursor) if cursor else None, parse_query(("limit", text) for text in given["limit"]).limit


HANDLERS: list[ControllerRouterHandler] = [AlertsController]
