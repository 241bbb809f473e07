"""`tazzz glossary` and `tazzz vehicles`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated
from uuid import uuid4

from infra.cli.common import (
    EncodingFlag,
    JsonFlag,
    Limit,
    NeedlessYes,
    batch_runner,
    between,
    open_database,
    print_aside,
    print_json,
    print_line,
    print_result,
)
from infra.database import prepare_database
from resources.db.batches import BatchRunner
from resources.db.connections import connect
from resources.db.leases import hold_lease
from resources.settings import load_settings
from tazzz_assets.cards.build import guard
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.configurations.missing_terms import missing_sheet_terms
from tazzz_assets.enrichment.translation.retranslation import GLOSSARY_KIND
from tazzz_assets.enrichment.translation.untranslated import missing_terms
from tazzz_assets.ingest.glossary.importer import import_glossary
from tazzz_assets.ingest.vehicle_import import import_vehicles

Sheets = Annotated[int, between(0, 10**9, help="Read this many spec sheets, those of most cars.")]


def import_entries(
    path: Path, /, *, encoding: EncodingFlag = None, yes: NeedlessYes = False, json: JsonFlag = False
) -> int:
    """Add translations from a table, JSON or the output of `glossary missing`, and update the cards.

    Parameters
    ----------
    path
        The file of translations.
    """
    with _retranslating() as runner:
        report = import_glossary(runner, path, encoding)
    for note in report.first_rejects:
        print_aside(f"Rejected{f' line {note.line}' if note.line else ''}: {note.cause}")
    print_result(report, json=json)
    return int(report.rejected > 0)


def import_vehicle_file(path: Path, /, *, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Add makes, models, generations and engines from a file, and update the cars and their prices."""
    with _retranslating() as runner:
        report = import_vehicles(runner, path, load_settings())
    print_result(report, json=json)


@contextmanager
def _retranslating() -> Iterator[BatchRunner]:
    """Yields the runner of an import that changes the glossary, and then stores the changed cards."""
    url = prepare_database(load_settings())
    # The lease keeps the sensor from starting the same work beside this command.
    with hold_lease(url, str(uuid4()), GLOSSARY_KIND), connect(url) as conn, batch_runner(conn) as runner:
        yield runner
        drain_outbox(conn, max_seconds=math.inf)


def missing(*, limit: Limit = 200, sheets: Sheets = 300, json: JsonFlag = False) -> None:
    """Terms that the glossary lacks, most frequent first, with how many cars have each."""
    with open_database() as conn:
        total, terms = missing_terms(conn, limit)
        of_sheets = missing_sheet_terms(conn, sheets)
    total, terms = total + len(of_sheets), sorted(terms + of_sheets, key=lambda term: -term.cars)[:limit]
    for term in terms:
        term.shown_as = guard.term(term.shown_as) or ""
    if json:
        print_json({"total": total, "items": terms})
        return
    for term in terms:
        print_line(f"{term.cars:>7,}  {term.domain:<10}  {term.term}  ->  {term.shown_as}")
    print_aside(f"{len(terms):,} of {total:,} shown.")
