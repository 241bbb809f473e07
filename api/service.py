"""What a load balancer or an operator asks about the service itself."""

from litestar import Controller, get
from litestar.datastructures import State
from litestar.exceptions import ServiceUnavailableException
from litestar.response import Redirect

from api.problems import documented
from api.schemas import ServiceState


class ServiceController(Controller):
    tags = ("Service",)

    @get("/", include_in_schema=False)
    async def index(self) -> Redirect:
        return Redirect("/schema")

    @get("/health", operation_id="getHealth", summary="Whether the process is alive")
    async def health(self) -> ServiceState:
        return ServiceState("alive")

    @get(
        "/ready",
        operation_id="getReadiness",
        summary="Whether the database is migrated, the first import has finished and the index is loaded",
        responses=documented(SERVICE_UNAVAILABLE="Not yet; the detail says why."),
    )
    async def ready(self, state: State) -> ServiceState:
        # Not card_projections, without which CARD_PROJECTION=off still serves.
        if await state.pool.fetch("SELECT to_regclass('card_builder') IS NULL", {}) == [(True,)]:
            raise ServiceUnavailableException("The database is not migrated.")
        if state.settings.loading_marker and state.settings.loading_marker.exists():
            raise ServiceUnavailableException("The first import has not finished.")
        if not state.catalog.follower.loads_count:
            raise ServiceUnavailableException("The index of cars is not loaded yet.")
        return ServiceState("ready")
