"""The end of catching up: the time after an upgrade in which what stored cars gain is no news to alerts."""

from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries
from resources.settings import Settings
from tazzz_assets.cards.store.repricing import needs_repricing
from tazzz_assets.configurations.figure_store import has_unread_sheets
from tazzz_assets.enrichment.queue import swept_inputs
from tazzz_assets.enrichment.registry import ENRICHERS
from tazzz_assets.enrichment.translation.retranslation import is_retranslation_due
from tazzz_assets.ingest.reparse import outdated_platforms
from tazzz_assets.money.rates import are_market_costs_adopted

QUERIES = load_queries(__file__)


def can_end_catching_up(conn: Connection, settings: Settings) -> bool:
    """Returns whether cars are marked as catching up though nothing is left to derive or to price."""
    if not fetch_value(conn, QUERIES["is_marked"]):
        return False
    # A slow enricher waits for another server, which may never answer.
    enrichers = [each for each in ENRICHERS if each.is_enabled(settings) and not each.is_slow]
    # The queues come last, since each step before them may end by filling one.
    return not (
        is_retranslation_due(conn)
        or outdated_platforms(conn)
        or has_unread_sheets(conn)
        or any(swept_inputs(conn, each) != each.inputs(conn, settings) for each in enrichers)
        or not are_market_costs_adopted(conn, settings)
        or needs_repricing(conn)
        or fetch_value(conn, QUERIES["is_queued"], {"names": [each.name for each in enrichers]})
    )


def end_if_caught_up(conn: Connection, settings: Settings) -> bool:
    """Lets alerts see every change again, if the stored cars have caught up. Returns whether it did."""
    return can_end_catching_up(conn, settings) and bool(conn.execute(QUERIES["end"]).rowcount)
