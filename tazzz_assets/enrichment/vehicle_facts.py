"""The enricher that reruns, on older and hand-changed rows, what saving does with the table of vehicles."""

from collections.abc import Sequence
from functools import partial

from resources.db.connections import Connection
from resources.settings import Settings
from tazzz_assets.enrichment.enricher import Enricher
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.enrichment.glossary.vocabulary import Glossary
from tazzz_assets.enrichment.translation.cars import implied_body, stated_body
from tazzz_assets.listings.derived import MARKED_COLUMNS
from tazzz_assets.listings.model import Car
from tazzz_assets.vehicles.facts import RULES_VERSION, derive_vehicle, imply
from tazzz_assets.vehicles.store import stored_digest

VEHICLE_COLUMNS = (
    "model_family",
    "generation_code",
    "size_class",
    "engines",
    "derived_facts",
    *MARKED_COLUMNS,
)


def derive_vehicle_facts(car: Car, glossary: Glossary) -> None:
    """Fills in what the table says of a car that the glossary has named. A typed body class stays."""
    generation = derive_vehicle(car, glossary.catalogue).generation
    if "body_class" in (car.corrections or ()):
        return
    if stated := stated_body(car, glossary):
        car.body_class = car.body_class or stated
        return
    usual = implied_body(car, glossary)
    if car.body_class in (None, usual):
        car.body_class = None
        imply(car, body_class=implied_body(car, glossary, generation.body) if generation else usual)


def _enrich(conn: Connection, cars: Sequence[Car]) -> None:
    glossary = current_glossary(conn)
    for car in cars:
        derive_vehicle_facts(car, glossary)


def _inputs(conn: Connection, settings: Settings) -> str:
    return f"{RULES_VERSION}/{stored_digest(conn)}"


VEHICLE_FACTS = Enricher(
    name="vehicle_facts",
    description="The family, the generation, the fitting engines, and what the model or the trim implies.",
    columns=VEHICLE_COLUMNS,
    version=RULES_VERSION,
    # A trigger clears the family when any of the sources changes.
    needed_where="model_family IS NULL",
    revisited_where="true",
    start=lambda conn, settings: partial(_enrich, conn),
    inputs=_inputs,
    runs_on_save=True,
    upstream_assets=("vehicle_files",),
)
