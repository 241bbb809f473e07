"""`tazzz enrich`."""

import math
from typing import Annotated

from cyclopts import Parameter

from infra.cli.common import JsonFlag, batch_runner, open_database, print_json, print_line
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.cards.store.drain import drain_outbox
from tazzz_assets.enrichment.photos import PHOTOS
from tazzz_assets.enrichment.photos.usage import queue_lost_photos
from tazzz_assets.enrichment.registry import ENRICHERS
from tazzz_assets.enrichment.runs import run_enricher


def enrich(*names: Annotated[str, Parameter(name="NAME")], json: JsonFlag = False) -> None:
    """Run the named enrichers, or all that are turned on, and store the cards that they change."""
    settings = load_settings()
    known = [each.name for each in ENRICHERS]
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"There is no enricher {unknown[0]!r}; use {', '.join(known)}.")
    chosen = [each for each in ENRICHERS if (each.name in names if names else each.is_enabled(settings))]
    results = {}
    with open_database() as conn, batch_runner(conn) as runner:
        # The drain queues changed cars for the enrichers, and stores what they write.
        drain_outbox(conn, max_seconds=math.inf)
        if PHOTOS in chosen:
            queue_lost_photos(conn, settings)
        for enricher in chosen:
            results[enricher.name] = run_enricher(runner, enricher, settings)
            drain_outbox(conn, max_seconds=math.inf)
    if json:
        print_json(results)
        return
    for name, counts in results.items():
        print_line(f"{name}: {', '.join(f'{count:,} {what}' for what, count in counts.items())}")
