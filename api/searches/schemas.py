"""The routes of a search as OpenAPI describes them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from litestar.openapi.spec import OpenAPIResponse, OpenAPIType, Operation, Parameter, Schema
from msgspec import Meta, Struct

from api.bodies import described_body
from api.cards import DELIVERY_CITY
from api.schemas import CarInList
from api.searches.form import SearchForm
from tazzz_assets.search.sessions.model import PlatformEvent, Status

_ID = Parameter("id", "path", Schema(type=OpenAPIType.STRING), "From POST /searches.", required=True)
_LAST_EVENT = Schema(type=OpenAPIType.STRING, pattern="^[0-9]{0,9}$")


class StartedSearch(Struct):
    id: Annotated[str, Meta(description="A secret: whoever has it can follow and cancel the search.")]


class SearchState(Struct):
    id: str
    status: Status
    reason: Annotated[str | None, Meta(description="Why it ended early, or without a live answer.")]
    queue_place: Annotated[int | None, Meta(description="From 1. Null unless it is queued.")]
    created_at: datetime
    deadline_at: Annotated[datetime, Meta(description="When it ends at the latest; starting moves it.")]
    last_event_id: Annotated[int, Meta(description="The events up to this one are in this state.")]
    platforms: list[PlatformEvent]
    items: list[CarInList]  # type: ignore[valid-type]


@dataclass
class StartOperation(Operation):
    def __post_init__(self) -> None:
        self.request_body = described_body(SearchForm)


@dataclass
class CancelOperation(Operation):
    def __post_init__(self) -> None:
        self.parameters = [_ID]


@dataclass
class StateOperation(Operation):
    def __post_init__(self) -> None:
        self.parameters = [_ID, DELIVERY_CITY]


@dataclass
class EventsOperation(Operation):
    def __post_init__(self) -> None:
        self.parameters = [
            _ID,
            DELIVERY_CITY,
            Parameter("Last-Event-ID", "header", _LAST_EVENT, "Resume after this event."),
            Parameter("last_event_id", "query", _LAST_EVENT, "The same. The header comes first."),
        ]
        ended = OpenAPIResponse("The search has ended, and no event follows that one.")
        self.responses = {**(self.responses or {}), "204": ended}
