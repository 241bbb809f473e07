"""The enricher that estimates the power and displacement that a listing does not state."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from resources.db.connections import Connection
from resources.settings import Settings
from tazzz_assets.enrichment.enricher import Enrich, Enricher
from tazzz_assets.enrichment.glossary.vocabulary import MAX_CACHE_ENTRIES
from tazzz_assets.enrichment.power.engines import EngineFacts, engine_of
from tazzz_assets.enrichment.power.estimator import estimate_displacement_cc, estimate_power
from tazzz_assets.enrichment.power.evidence import ModelKey, evidence_inputs, load_evidence, model_key
from tazzz_assets.enrichment.power.ratings import ratings_of
from tazzz_assets.listings.model import Car

_NAME = "power_estimates"


def _start(conn: Connection, settings: Settings) -> Enrich:
    evidence = load_evidence(conn)

    @lru_cache(MAX_CACHE_ENTRIES)
    def estimate(
        model: ModelKey, engine: EngineFacts, stated_hp: int | None
    ) -> tuple[int | None, int | None]:
        _, make_name, model_name = model
        cars, ratings = evidence.get(model, Counter()), ratings_of(make_name, model_name)
        power_hp = stated_hp or estimate_power(engine, cars, ratings)
        return power_hp, estimate_displacement_cc(engine, power_hp, cars, ratings)

    def enrich(cars: Sequence[Car]) -> None:
        for car in cars:
            power_hp, displacement_cc = estimate(model_key(car), engine_of(car), car.power_hp)
            car.estimated_power_hp = None if car.power_hp else power_hp
            car.estimated_displacement_cc = None if car.displacement_cc else displacement_cc

    return enrich


POWER_ESTIMATES = Enricher(
    name=_NAME,
    description="Power and displacement where none is stated, from the trim, like cars or a Korean rating.",
    columns=("estimated_power_hp", "estimated_displacement_cc"),
    needed_where=(
        "status = 'active' AND (power_hp IS NULL AND estimated_power_hp IS NULL"
        " OR displacement_cc IS NULL AND estimated_displacement_cc IS NULL"
        " AND fuel IS DISTINCT FROM 'electric')"
    ),
    revisited_where="estimated_power_hp IS NOT NULL OR estimated_displacement_cc IS NOT NULL",
    start=_start,
    inputs=lambda conn, settings: evidence_inputs(conn, _NAME),
)
