"""What a load balancer or a monitor asks about the service itself."""

from contextlib import suppress

from litestar import Controller, get
from litestar.exceptions import ServiceUnavailableException
from msgspec import Struct

from api.dependencies import WithServices
from api.errors import OUTAGE, documented
from resources.db.pool import DatabaseUnavailable
from tazzz_assets.operations.monitoring.metrics import (
    CARD_COUNT_SECONDS,
    COUNT_CARDS,
    READ_METRICS,
    prometheus_text,
)

# The monitor counts the cards. A scrape does so only when the monitor has missed a count.
MAX_COUNT_AGE_SECONDS = 2 * CARD_COUNT_SECONDS


class ServiceState(Struct):
    status: str


class ServiceController(Controller):
    tags = ("Service",)

    @get("/health", operation_id="getHealth", summary="Whether the process is alive")
    async def health(self) -> ServiceState:
        return ServiceState("alive")

    @get(
        "/ready",
        operation_id="getReadiness",
        summary="Whether the database is migrated, the first import has finished and the index is loaded",
        responses=documented(SERVICE_UNAVAILABLE="Not yet; the detail says why."),
    )
    async def ready(self, services: WithServices) -> ServiceState:
        # card_projections would not do, since CARD_PROJECTION=off serves without it.
        if await services.pool.fetch_value("SELECT to_regclass('card_builder') IS NULL", {}):
            raise ServiceUnavailableException("The database is not migrated.")
        if services.settings.loading_marker and services.settings.loading_marker.exists():
            raise ServiceUnavailableException("The first import has not finished.")
        if not services.catalog.follower.loads_count:
            raise ServiceUnavailableException("The index of cars is not loaded yet.")
        return ServiceState("ready")

    @get(
        "/metrics",
        operation_id="getMetrics",
        summary="Outbox lag, coverage, fallback share and more, in Prometheus's text format",
        media_type="text/plain; version=0.0.4",
        responses=OUTAGE,
    )
    async def metrics(self, services: WithServices) -> str:
        metrics = await services.pool.fetch_value(READ_METRICS, {})
        if metrics["census_age_seconds"] > MAX_COUNT_AGE_SECONDS:
            # A count that times out must not cost the scrape its other metrics.
            with suppress(DatabaseUnavailable):
                await services.pool.fetch(COUNT_CARDS, {"max_age_seconds": MAX_COUNT_AGE_SECONDS})
                metrics = await services.pool.fetch_value(READ_METRICS, {})
        return prometheus_text(metrics | services.catalog.metrics())
