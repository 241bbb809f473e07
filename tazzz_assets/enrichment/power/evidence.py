"""The stored cars whose power is stated, counted by kind."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from psycopg.rows import dict_row
from psycopg.sql import SQL, Identifier

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.enrichment.power.engines import engine_of
from tazzz_assets.enrichment.power.estimator import Evidence
from tazzz_assets.listings.model import Car

QUERIES = load_queries(__file__)
# Past this the rarest kinds are left out, synthetic ones first.
MAX_KINDS = 200_000
_FACTS = SQL(", ").join(
    Identifier(column)
    for column in (
        *("is_synthetic", "make", "model", "trim", "trim_ru", "year", "model_year", "country", "fuel"),
        *("hybrid_kind", "hybrid_fuel", "displacement_cc", "is_turbo", "gearbox", "drive", "power_hp"),
    )
)

ModelKey = tuple[bool, str, str]


def model_key(car: Car) -> ModelKey:
    """Synthetic cars and real ones never meet."""
    return car.is_synthetic, (car.make or "").casefold(), (car.model or "").casefold()


def read_kinds(conn: Connection) -> Iterator[tuple[Car, int]]:
    """A car that stands for each kind, and the number of such cars."""
    cursor = conn.cursor(row_factory=dict_row)
    for facts in cursor.execute(QUERIES["evidence"].format(facts=_FACTS), {"limit": MAX_KINDS}):
        cars = facts.pop("cars")
        yield Car(platform="", source_id="", **facts), cars


def load_evidence(conn: Connection) -> dict[ModelKey, Evidence]:
    by_model: defaultdict[ModelKey, Evidence] = defaultdict(Counter)
    for car, cars in read_kinds(conn):
        by_model[model_key(car)][engine_of(car), car.power_hp or 0] += cars
    return by_model


def evidence_digest(conn: Connection) -> str:
    """One pass over the table. A new price, a sighting or an estimate does not move it."""
    ((digest,),) = conn.execute(QUERIES["digest"].format(facts=_FACTS)).fetchall()
    return str(digest)
