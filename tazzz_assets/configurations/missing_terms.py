"""The terms of the most used spec sheets that the glossary lacks."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from psycopg.sql import SQL

from resources.compression import DamagedFrame
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from tazzz_assets.configurations.parsing import wording
from tazzz_assets.configurations.parsing.autohome import NAME_LABEL, stated_values
from tazzz_assets.configurations.parsing.schema import (
    MASK,
    BadSheet,
    SheetSource,
    mapping,
    objects,
    source_of,
    text,
)
from tazzz_assets.configurations.storage.forms import SheetKey
from tazzz_assets.configurations.storage.rows import load_sheets
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.enrichment.glossary.vocabulary import MAX_TEXT_CHARS, Domain, Glossary
from tazzz_assets.enrichment.sheet_figures import SOURCE_OF_CAR
from tazzz_assets.enrichment.translation.sheet_terms import translate_value
from tazzz_assets.enrichment.translation.untranslated import MissingTerm

MOST_USED = load_queries(__file__)["most_used"].format(source_of_car=SQL(SOURCE_OF_CAR))


def missing_sheet_terms(conn: Connection, max_sheets: int) -> list[MissingTerm]:
    """Returns the untranslated terms of the most used sheets, most frequent first.

    Sheets are translated as they are read, so nothing stored lists these terms.
    """
    glossary, cars_by_term = current_glossary(conn), Counter[str]()
    for used in fetch_rows(conn, MOST_USED, [max_sheets]):
        with suppress(BadSheet, DamagedFrame):
            for sheet in load_sheets(conn, [SheetKey(used.config_car_id, used.source)]).values():
                cars_by_term.update(dict.fromkeys(_missing(glossary, *sheet.values[:2]), used.cars))
    return [
        MissingTerm(Domain.SPEC_VALUE.value, term, translate_value(glossary, term).text, cars)
        for term, cars in sorted(cars_by_term.items(), key=lambda item: (-item[1], item[0]))
    ]


def _missing(glossary: Glossary, config: Any, properties: Any) -> set[str]:
    notes = (note for words, source in _texts(config, properties) for note in words(glossary, source).missing)
    terms = (note.partition(":")[2] for note in notes)
    return {term for term in terms if MASK not in term and len(term) <= MAX_TEXT_CHARS}


def _texts(config: Any, properties: Any) -> Iterator[tuple[wording.Translator, str]]:
    if source_of(config) is SheetSource.AUTOHOME:
        for label, value in stated_values(config).items():
            if label != NAME_LABEL:
                yield from ((wording.label, label), (wording.value, value))
        return
    for line in objects(properties):
        yield wording.label, text(line.get("text"))
        parts = objects(line.get("sub_list"))
        yield from ((wording.value, text(part.get("text"))) for part in parts)
        for each in parts or [line]:
            yield wording.value, text(mapping(config["info"].get(text(each.get("key")))).get("value"))
