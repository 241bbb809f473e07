"""The enrichers that rerun, on rows that lack a value, what saving does with the glossary."""

from collections.abc import Sequence

from resources.database import Connection
from resources.settings import Settings
from tazzz_assets.enrichment.body import classify_body
from tazzz_assets.enrichment.enricher import Enrich, Enricher
from tazzz_assets.enrichment.operator_glossary import current_glossary
from tazzz_assets.listings.model import Car


def _start_body_classes(conn: Connection, settings: Settings) -> Enrich:
    glossary = current_glossary(conn)

    def enrich(cars: Sequence[Car]) -> None:
        for car in cars:
            car.body_class = classify_body(car, glossary)

    return enrich


BODY_CLASSES = Enricher(
    name="body_classes",
    description="The body class, from the platform's word for it or else from the model.",
    columns=("body_class",),
    needed_where="body_class IS NULL",
    start=_start_body_classes,
    runs_on_save=True,
)

ENRICHERS = (BODY_CLASSES,)
