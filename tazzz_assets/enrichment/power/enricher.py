"""The enricher that estimates power and displacement, and its evidence: the cars whose power is stated.

Telling whether this evidence changed takes a pass over the table, so a reading of it is trusted for a while.
The reading behind the last sweep is kept in the database, as the enricher's inputs.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import msgspec
from msgspec import Struct
from psycopg.rows import dict_row
from psycopg.sql import SQL, Identifier

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from resources.settings import Settings
from tazzz_assets.enrichment.enricher import Enrich, Enricher
from tazzz_assets.enrichment.glossary.vocabulary import MAX_CACHE_ENTRIES
from tazzz_assets.enrichment.power.estimator import (
    METHOD_VERSION,
    Evidence,
    estimate_displacement_cc,
    estimate_power,
)
from tazzz_assets.listings.derived import COLUMN_TYPES, lift_derived_facts
from tazzz_assets.listings.model import Car, Engine
from tazzz_assets.vehicles.engine_facts import EngineFacts, engine_of

_NAME = "power_estimates"
QUERIES = load_queries(__file__)
# Past this the rarest kinds are left out, synthetic ones first.
MAX_KINDS = 200_000
_FACTS = SQL(", ").join(
    Identifier(column)
    for column in (
        *("is_synthetic", "make", "model", "trim", "trim_ru", "year", "model_year", "country", "fuel"),
        *("hybrid_kind", "hybrid_fuel", "displacement_cc", "is_turbo", "gearbox", "drive", "power_hp"),
        "derived_facts",
    )
)

ModelKey = tuple[bool, str, str]

# A sweep takes longer on a larger table, so the pause grows with it: 16 minutes at 480,000 cars.
CARS_PER_SECOND_OF_PAUSE = 500
MIN_PAUSE_SECONDS = 30
# The pause ends early once this share of all cars has been written.
BULK_SHARE = 0.1


def model_key(car: Car) -> ModelKey:
    """Returns the key of the car's model. It keeps synthetic cars apart from real ones."""
    return car.is_synthetic, (car.make or "").casefold(), (car.model or "").casefold()


def read_kinds(conn: Connection) -> Iterator[tuple[Car, int]]:
    """Yields a car that stands for each kind, with only its stated facts, and the number of such cars."""
    cursor = conn.cursor(row_factory=dict_row)
    for facts in cursor.execute(QUERIES["evidence"].format(facts=_FACTS), {"limit": MAX_KINDS}):
        cars = facts.pop("cars")
        marks = msgspec.convert(facts.pop("derived_facts"), COLUMN_TYPES["derived_facts"])
        car = Car(platform="", source_id="", derived_facts=marks, **facts)
        lift_derived_facts(car)
        yield car, cars


def load_evidence(conn: Connection) -> dict[ModelKey, Evidence]:
    by_model: defaultdict[ModelKey, Evidence] = defaultdict(Counter)
    for car, cars in read_kinds(conn):
        by_model[model_key(car)][engine_of(car), car.power_hp or 0] += cars
    return by_model


def evidence_digest(conn: Connection) -> str:
    """Hashes the evidence in one pass over the table. A price, a sighting or an estimate does not count."""
    return str(fetch_value(conn, QUERIES["digest"].format(facts=_FACTS)))


class EvidenceReading(Struct):
    digest: str
    epoch_seconds: float
    rev: int


# This process's latest reading, by the database and the sweep that it followed.
_latest: dict[tuple[str, str | None], EvidenceReading] = {}


def evidence_inputs(conn: Connection, enricher_name: str) -> str:
    """Returns the enricher's inputs: the last sweep's reading, or a new one if the evidence changed."""
    (now,) = fetch_rows(conn, QUERIES["progress"], {"name": enricher_name})
    swept_text = now.swept_inputs

    def is_recent(reading: EvidenceReading) -> bool:
        pause_seconds = max(MIN_PAUSE_SECONDS, now.cars / CARS_PER_SECOND_OF_PAUSE)
        is_young = 0 <= now.epoch_seconds - reading.epoch_seconds < pause_seconds
        return bool(is_young and now.rev - reading.rev <= now.cars * BULK_SHARE)

    swept = _decode(swept_text)
    if swept and is_recent(swept):
        return str(swept_text)
    key = (conn.info.dsn, swept_text)
    latest = _latest.get(key)
    # A run has ended since and did not sweep, so the change that this reading saw was undone.
    is_refuted = (
        swept
        and latest
        and latest.digest != swept.digest
        and (now.finished_seconds or 0) > latest.epoch_seconds
    )
    if latest is None or is_refuted or not is_recent(latest):
        latest = EvidenceReading(f"{METHOD_VERSION}/{evidence_digest(conn)}", now.epoch_seconds, now.rev)
        _latest.clear()
        _latest[key] = latest
    if swept and swept.digest == latest.digest:
        return str(swept_text)
    return msgspec.json.encode(latest).decode()


def _decode(text: str | None) -> EvidenceReading | None:
    try:
        return msgspec.json.decode(text or "", type=EvidenceReading)
    except msgspec.DecodeError:
        return None


def _start(conn: Connection, settings: Settings) -> Enrich:
    evidence = load_evidence(conn)

    @lru_cache(MAX_CACHE_ENTRIES)
    def estimate(
        model: ModelKey, engine: EngineFacts, stated_hp: int | None, rated: tuple[Engine, ...]
    ) -> tuple[int | None, int | None]:
        cars = evidence.get(model, Counter())
        power_hp = stated_hp or estimate_power(engine, cars, rated)
        return power_hp, estimate_displacement_cc(engine, power_hp, cars, rated)

    def enrich(cars: Sequence[Car]) -> None:
        for car in cars:
            power_hp, displacement_cc = estimate(
                model_key(car), engine_of(car), car.power_hp, tuple(car.engines or ())
            )
            car.estimated_power_hp = None if car.power_hp else power_hp
            car.estimated_displacement_cc = None if car.displacement_cc else displacement_cc

    return enrich


POWER_ESTIMATES = Enricher(
    name=_NAME,
    description="Power and displacement where none is stated, from like cars or the table of vehicles.",
    columns=("estimated_power_hp", "estimated_displacement_cc"),
    needed_where=(
        "status = 'active' AND (power_hp IS NULL AND estimated_power_hp IS NULL"
        " OR displacement_cc IS NULL AND estimated_displacement_cc IS NULL"
        " AND fuel IS DISTINCT FROM 'electric')"
    ),
    revisited_where="estimated_power_hp IS NOT NULL OR estimated_displacement_cc IS NOT NULL",
    start=_start,
    upstream_assets=("vehicle_facts",),
    inputs=lambda conn, settings: evidence_inputs(conn, _NAME),
)
