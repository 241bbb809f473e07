"""Estimating the horsepower that a listing does not state, from stored cars and known ratings."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from resources.database import Connection
from resources.settings import Settings
from tazzz_assets.enrichment.caching import MAX_ENTRIES
from tazzz_assets.enrichment.enricher import Enrich, Enricher
from tazzz_assets.enrichment.power.engines import Engine, engine_of
from tazzz_assets.enrichment.power.estimator import estimate_power, likely_range_hp
from tazzz_assets.enrichment.power.evidence import ModelKey, load_evidence, model_key
from tazzz_assets.enrichment.power.ratings import ratings_of
from tazzz_assets.enrichment.power.revisits import evidence_inputs
from tazzz_assets.listings.model import Car

__all__ = ["ENRICHERS", "POWER_ESTIMATES", "likely_range_hp"]

_NAME = "power_estimates"


def _start(conn: Connection, settings: Settings) -> Enrich:
    evidence = load_evidence(conn)

    @lru_cache(MAX_ENTRIES)
    def estimate(model: ModelKey, engine: Engine) -> int | None:
        _, make_name, model_name = model
        return estimate_power(engine, evidence.get(model, Counter()), ratings_of(make_name, model_name))

    def enrich(cars: Sequence[Car]) -> None:
        for car in cars:
            car.estimated_power_hp = estimate(model_key(car), engine_of(car))

    return enrich


POWER_ESTIMATES = Enricher(
    name=_NAME,
    description="Horsepower where none is stated, from cars of the same engine or its rating in Korea.",
    columns=("estimated_power_hp",),
    needed_where="power_hp IS NULL AND estimated_power_hp IS NULL AND status = 'active'",
    revisited_where="estimated_power_hp IS NOT NULL",
    start=_start,
    inputs=lambda conn, settings: evidence_inputs(conn, _NAME),
)

ENRICHERS = (POWER_ESTIMATES,)
