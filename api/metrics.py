"""Metrics for Prometheus."""

from contextlib import suppress

from litestar import Controller, get
from litestar.datastructures import State

from api.problems import documented
from resources.db.pool import DatabaseUnavailable
from tazzz_assets.operations.monitoring.metrics import (
    CARD_COUNT_SECONDS,
    COUNT_CARDS,
    READ_METRICS,
    prometheus_text,
)

# The census is the monitor's work. A scrape takes one only when the monitor has missed its turn.
MAX_CENSUS_AGE_SECONDS = 2 * CARD_COUNT_SECONDS


class MetricsController(Controller):
    path = "/metrics"
    tags = ("Service",)

    @get(
        operation_id="getMetrics",
        summary="Outbox lag, coverage, fallback share and more, in Prometheus's text format",
        media_type="text/plain; version=0.0.4",
        responses=documented(SERVICE_UNAVAILABLE="The database is not answering."),
    )
    async def metrics(self, state: State) -> str:
        ((metrics,),) = await state.pool.fetch(READ_METRICS, {})
        if metrics["census_age_seconds"] > MAX_CENSUS_AGE_SECONDS:
            # A census that times out must not cost the scrape its lag.
            with suppress(DatabaseUnavailable):
                await state.pool.fetch(COUNT_CARDS, {"max_age_seconds": MAX_CENSUS_AGE_SECONDS})
                ((metrics,),) = await state.pool.fetch(READ_METRICS, {})
        return prometheus_text(metrics | state.catalog.metrics())
