"""Starting, reading, following and cancelling a search."""

from functools import partial
from typing import Any

import msgspec
from litestar import Controller, MediaType, Request, Response, delete, get, post
from litestar.exceptions import ServiceUnavailableException, TooManyRequestsException
from litestar.openapi import ResponseSpec
from litestar.params import FromPath
from litestar.status_codes import HTTP_202_ACCEPTED, HTTP_204_NO_CONTENT

from api.bodies import BODY_FAULTS
from api.cards import read_cards, reader_of
from api.problems import documented
from api.searches import schemas
from api.searches.form import read_filters, sole_parameter
from api.searches.messages import Follower, parse_last_event
from api.searches.schemas import SearchState, StartedSearch
from api.searches.server_events import MEDIA_TYPE, StreamLimits, event_stream
from resources.guesses import client_address
from resources.settings.rollout import Surface
from tazzz_assets.cards.read.reading import Form
from tazzz_assets.search.sessions import store
from tazzz_assets.search.sessions.creation import QueueFull, TooManySearches, open_search, stored_cars_query
from tazzz_assets.search.sessions.store import cancel_session
from tazzz_assets.search.sessions.watching import select_results

MAX_BODY_BYTES = 64 * 1024
_RETRY = {"Retry-After": "5"}
_MISSING = documented(
    NOT_FOUND="There is no such search.", SERVICE_UNAVAILABLE="Busy, or the database is not answering."
)
_READ_FAULTS = _MISSING | documented(
    BAD_REQUEST="A parameter is wrong.",
    UNAUTHORIZED="The token is wrong or expired.",
    GONE="Its results are no longer kept.",
)


class SearchesController(Controller):
    path = "/searches"
    tags = ("Live search",)
    request_max_body_size = MAX_BODY_BYTES

    @post(
        operation_id="startSearch",
        summary="Start a live search",
        status_code=HTTP_202_ACCEPTED,
        operation_class=schemas.StartOperation,
        responses=BODY_FAULTS
        | documented(
            BAD_REQUEST="A filter is wrong.",
            TOO_MANY_REQUESTS="This client has too many searches at once.",
            SERVICE_UNAVAILABLE="The queue is full, or the database is not answering.",
        ),
    )
    async def start_search(self, request: Request[Any, Any, Any]) -> Response[StartedSearch]:
        state, filters = request.app.state, await read_filters(request)
        query = stored_cars_query(state.settings, filters)
        stored_ids = await state.catalog.car_ids(query) if query else []
        work = partial(
            open_search,
            settings=state.settings,
            filters=filters,
            client=client_address(request.scope),
            stored_ids=stored_ids,
        )
        try:
            search = await state.write_pool.run(work)
        except TooManySearches as error:
            raise TooManyRequestsException(str(error), headers=_RETRY) from error
        except QueueFull as error:
            raise ServiceUnavailableException(str(error), headers=_RETRY) from error
        return Response(StartedSearch(search.key), headers={"Location": f"/searches/{search.key}"})

    @get(
        "/{id:str}",
        operation_id="getSearch",
        summary="A search's state, with its cars in order",
        operation_class=schemas.StateOperation,
        security=[{}, {"visitor": []}],
        responses={
            200: ResponseSpec(SearchState, description="The state.", generate_examples=False),
            **_READ_FAULTS,
        },
    )
    async def get_search(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        mark = await request.app.state.watcher.find(id)
        # Before the cards, so that `done` never comes with fewer than all of them.
        ((row,),) = await request.app.state.pool.fetch(store.QUERIES["read"], {"ids": [mark.session_id]})
        session = store.decode_session(row)
        cards = await read_cards(request, select_results(session.id), Surface.LIST, Form.FEED)
        search = SearchState(
            id=id,
            status=session.status,
            reason=session.reason,
            queue_place=session.queue_place,
            created_at=session.created_at,
            deadline_at=session.deadline_at,
            last_event_id=session.last_event,
            platforms=[each.as_event() for each in session.progress.values()],
            items=list(map(msgspec.Raw, cards.items)),
        )
        return Response(msgspec.json.encode(search), media_type=MediaType.JSON)

    @get(
        "/{id:str}/events",
        operation_id="followSearch",
        summary="Server-sent events: card, manifest, queued, platform and done",
        media_type=MEDIA_TYPE,
        middleware=[StreamLimits()],
        opt={"is_stream": True},
        operation_class=schemas.EventsOperation,
        security=[{}, {"visitor": []}],
        responses=_READ_FAULTS,
    )
    async def follow_search(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[Any]:
        follower = Follower(request.app.state, reader_of(request), id)
        mark = await request.app.state.watcher.find(id)
        after = parse_last_event(sole_parameter(request, "last_event_id"), mark)
        # A browser that reconnects sends the header, and the URL that it began with.
        if header := request.headers.get("last-event-id"):
            after = parse_last_event(header, mark)
        if not mark.is_open and after >= mark.last_event:
            # The one answer on which an EventSource stops reconnecting without an error.
            return Response(b"", status_code=HTTP_204_NO_CONTENT, headers={"Cache-Control": "no-store"})
        return event_stream(follower.batches(mark, after))

    @delete(
        "/{id:str}",
        operation_id="cancelSearch",
        summary="Cancel a search. One that has ended stays as it is",
        operation_class=schemas.CancelOperation,
        responses=_MISSING,
    )
    async def cancel_search(self, id: FromPath[str], request: Request[Any, Any, Any]) -> None:
        mark = await request.app.state.watcher.find(id, may_be_pruned=True)
        if mark.is_open:
            await request.app.state.write_pool.run(partial(cancel_session, session_id=mark.session_id))
