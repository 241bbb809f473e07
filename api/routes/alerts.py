"""A visitor's alerts, and the matches that they have collected."""

from typing import Annotated, Any

import msgspec
from litestar import Response, delete, get, post
from litestar.exceptions import NotFoundException
from litestar.params import JSONBody
from msgspec import Meta, Struct, defstruct

from api.bodies import BODY_TYPES, MAX_FILTER_BODY_BYTES
from api.dependencies import WithQuery, WithReader, WithServices, WithVisitor
from api.errors import BODY_FAULTS, documented
from api.parameters import Id, stored_id
from api.routes.visitors import TOKEN_FAULTS, VISITOR_FAULTS, VisitorController
from api.schemas import CarInList, described, json_reply
from api.services import Services
from resources.cursors import BadCursor
from resources.settings.rollout import Surface
from tazzz_assets.audience.changes import alerts
from tazzz_assets.audience.changes.alerts import Alert, Match
from tazzz_assets.audience.selections import cards_by_id, select_active
from tazzz_assets.catalog.parameters import BadParameter
from tazzz_assets.catalog.query import CarFilter, PageQuery

MAX_ALERTS = 20
MAX_NAME_CHARS = 100

_MISSING = VISITOR_FAULTS | documented(NOT_FOUND="The visitor has no such alert.")

# The sort and the paging pass and are dropped, so that a page can send its query as it stands.
AlertFilters = defstruct(
    "AlertFilters",
    [(name, kind, None) for name, kind in BODY_TYPES.items()],
    forbid_unknown_fields=True,
    module=__name__,
)
AlertForm = defstruct(
    "AlertForm",
    [
        ("name", Annotated[str, Meta(max_length=MAX_NAME_CHARS)] | None, None),
        ("filters", AlertFilters | None, None),
    ],
    bases=(AlertFilters,),
    module=__name__,
)
MatchedCard = defstruct("MatchedCard", [("match", Match)], bases=(CarInList,), kw_only=True, module=__name__)


class AlertList(Struct):
    items: list[Alert]


class MatchPage(Struct):
    items: list[MatchedCard]  # type: ignore[valid-type]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page.")]


class AlertsController(VisitorController):
    path = "/me/alerts"
    request_max_body_size = MAX_FILTER_BODY_BYTES

    @post(
        operation_id="createAlert",
        summary="Save a filter, which collects new matches and price drops from now on",
        responses=VISITOR_FAULTS | BODY_FAULTS | documented(CONFLICT="The limit is reached."),
    )
    async def create_alert(
        self,
        services: WithServices,
        visitor: WithVisitor,
        data: JSONBody[AlertForm],  # type: ignore[valid-type]
    ) -> Response[Alert]:
        name, wanted = _name_and_filter(data)
        await services.number_backlog()
        alert = await services.write_pool.run(alerts.create_alert, visitor, name, wanted, MAX_ALERTS)
        return Response(alert, headers={"Location": f"/me/alerts/{alert.id}"})

    @get(
        operation_id="listAlerts",
        summary="All the visitor's alerts, the latest first",
        responses=TOKEN_FAULTS,
    )
    async def list_alerts(self, services: WithServices, visitor: WithVisitor) -> AlertList:
        return AlertList(await services.write_pool.run(alerts.read_alerts, visitor))

    @get("/{id:str}", operation_id="getAlert", summary="One alert", responses=_MISSING)
    async def get_alert(self, services: WithServices, visitor: WithVisitor, id: Id) -> Alert:
        return await _own_alert(services, visitor, id)

    @delete(
        "/{id:str}",
        operation_id="deleteAlert",
        summary="Delete an alert with its matches",
        responses=_MISSING,
    )
    async def delete_alert(self, services: WithServices, visitor: WithVisitor, id: Id) -> None:
        alert = await _own_alert(services, visitor, id)
        await services.write_pool.run(alerts.delete_alert, visitor, alert.id)

    @get(
        "/{id:str}/matches",
        operation_id="listAlertMatches",
        summary="New matches and price drops of cars still on sale, the latest first",
        responses=described(MatchPage, "Feed cards.") | _MISSING,
    )
    async def list_matches(
        self, services: WithServices, visitor: WithVisitor, id: Id, paging: WithQuery, reader: WithReader
    ) -> Response[bytes]:
        before_position = _position_in(paging.cursor) if paging.cursor else None
        alert = await _own_alert(services, visitor, id)
        await services.number_backlog()
        while await services.write_pool.run(alerts.advance_alert, alert.id):
            pass
        found = await services.write_pool.run(
            alerts.read_matches, alert.id, before_position, paging.limit + 1
        )
        shown = found[: paging.limit]
        selection = select_active(each.car_id for each in shown)
        cards = await services.read_cards(reader, selection, Surface.PERSONAL)
        by_id = cards_by_id(cards)
        items = [
            b'%b,"match":%b}' % (by_id[each.car_id][:-1], msgspec.json.encode(each.match))
            for each in shown
            if each.car_id in by_id
        ]
        next_cursor = str(shown[-1].position) if len(found) > paging.limit else None
        return json_reply(cards._replace(items=items).as_page(next_cursor))


def _name_and_filter(form: Any) -> tuple[str | None, CarFilter]:
    """Returns an alert's name, and the filter made of the form's own fields and those under `filters`."""
    name = form.name or ""
    if "\0" in name:
        raise BadParameter("name", "holds a NUL character")
    given: dict[str, list[object]] = {parameter: [] for parameter in BODY_TYPES}
    for part in filter(None, (form, form.filters)):
        for parameter, values in given.items():
            value = getattr(part, parameter)
            values.extend(value if isinstance(value, tuple) else [value])
    return name.strip() or None, PageQuery.from_mapping(given)


async def _own_alert(services: Services, visitor: str, alert_id: int) -> Alert:
    alert = await services.write_pool.run(alerts.read_alert, visitor, stored_id(alert_id, "alert"))
    if alert is None:
        raise NotFoundException(f"There is no alert {alert_id}.")
    return alert


def _position_in(cursor: str) -> int:
    """Returns the position in the log of changes, which this route's cursor holds as a plain number."""
    if not (cursor.isascii() and cursor.isdecimal() and len(cursor) <= 18):
        raise BadCursor
    return int(cursor)
