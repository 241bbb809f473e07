"""Sellers' and inspectors' prose in Russian, where a language model is configured."""

from collections.abc import Sequence
from functools import partial

from resources.db.connections import Connection
from resources.http import HttpClient
from resources.limiter.once import Once, Outcome
from resources.llm import LlmClient, is_llm_configured
from resources.settings import Settings
from tazzz_assets.enrichment.enricher import Enrich, Enricher
from tazzz_assets.enrichment.free_text.translator import needs_model, translate
from tazzz_assets.listings.model import Car

# Of a request that fails while the model answers others.
MAX_ATTEMPTS = 3
# The text is Russian already, has no words, or is too long.
_NOTHING_TO_ADD = Outcome("")


def _untranslated(car: Car) -> dict[str, str]:
    """By the column that its translation goes to."""
    sources = {
        "description_ru": car.description,
        "inspection_comment_ru": car.inspection.comment if car.inspection else None,
        "diagnosis_comment_ru": car.diagnosis.comment if car.diagnosis else None,
    }
    return {column: text for column, text in sources.items() if text and getattr(car, column) is None}


def _model_name(conn: Connection, settings: Settings) -> str:
    return settings.llm_model or ""


def _start(conn: Connection, settings: Settings) -> Enrich:
    once = Once(conn, "translation", _model_name(conn, settings), settings.max_concurrent_llm, MAX_ATTEMPTS)

    def enrich(cars: Sequence[Car]) -> set[int]:
        wanted = [(car, column, text) for car in cars for column, text in _untranslated(car).items()]
        with HttpClient() as http:
            call = partial(translate, LlmClient(conn, http, settings))
            outcomes = once.outcomes((text for _, _, text in wanted if needs_model(text)), call)
        postponed = set()
        for car, column, text in wanted:
            # After a fault the column stays null, so that the sweep for another model finds the car.
            outcome = outcomes.get(text, _NOTHING_TO_ADD)
            setattr(car, column, outcome.result)
            if outcome.is_postponed:
                postponed.add(car.id)
        return postponed

    return enrich


FREE_TEXT = Enricher(
    name="free_text",
    description="Descriptions and inspectors' comments in Russian, from the language model.",
    columns=("description_ru", "inspection_comment_ru", "diagnosis_comment_ru"),
    needed_where=(
        "status = 'active' AND NOT is_synthetic AND ("
        "description_ru IS NULL AND description <> ''"
        " OR inspection_comment_ru IS NULL AND inspection ->> 'comment' <> ''"
        " OR diagnosis_comment_ru IS NULL AND diagnosis ->> 'comment' <> '')"
    ),
    sources="description, inspection ->> 'comment', diagnosis ->> 'comment'",
    start=_start,
    inputs=_model_name,
    is_enabled=is_llm_configured,
    is_slow=True,
    batch_rows=20,
)

ENRICHERS = (FREE_TEXT,)
