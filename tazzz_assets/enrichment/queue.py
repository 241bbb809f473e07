"""The enrichers' queue: adding cars to it, turning enrichers on and off, and finding due work."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import psycopg
from psycopg.sql import SQL

from resources.db.batches import short_transaction
from resources.db.connections import Connection
from resources.db.queries import fetch_value, fetch_values, load_queries
from resources.settings import Settings
from tazzz_assets.enrichment.enricher import Enricher
from tazzz_assets.enrichment.registry import ENRICHERS

QUERIES = load_queries(__file__)
MIN_BYTES_TO_SHRINK = 5_000_000


def queue_enrichment(conn: Connection, car_ids: Sequence[int], *, is_saved: bool = False) -> None:
    """Queues changed cars for the enrichers that need them. The caller holds the cars' locks."""
    concerned = (each for each in ENRICHERS if not (is_saved and each.runs_on_save))
    queue_where(conn, car_ids, {each.name: _sql(each.needed_where) for each in concerned})
    if car_ids:
        digests = SQL(" ").join(
            SQL("WHEN {} THEN {}").format(each.name, digest_of(each)) for each in ENRICHERS
        )
        conn.execute(QUERIES["end_waits"].format(digests=digests), {"ids": list(car_ids)}, prepare=False)


def queue_where(conn: Connection, car_ids: Sequence[int], conditions: Mapping[str, SQL]) -> None:
    """Queues each car for the enrichers, given by name, whose condition it meets."""
    if not (car_ids and conditions):
        return
    # CASE spares an enricher that is off the cost of its condition.
    need = SQL("({}, CASE WHEN {} IN (SELECT name FROM turned_on) THEN {} END)")
    needs = SQL(", ").join(need.format(name, name, condition) for name, condition in conditions.items())
    conn.execute(QUERIES["queue_matching"].format(needs=needs), {"ids": list(car_ids)}, prepare=False)


def condition_of(enricher: Enricher) -> SQL:
    """Returns the SQL condition that selects every car that the enricher may work on."""
    return _sql(f"({enricher.needed_where}) OR ({enricher.revisited_where})")


def digest_of(enricher: Enricher) -> SQL:
    return _sql(f"hashtextextended(ROW({enricher.sources})::text, 0)")


def _sql(condition: str) -> SQL:
    return SQL(f"({condition.replace('%', '%%')})")


def follow_settings(conn: Connection, settings: Settings) -> None:
    """Turns enrichers on and off. One that is off keeps no queue, and starts with a sweep when it is back."""
    conn.execute(QUERIES["turn_on_only"], {"names": _enabled_names(settings)})


def has_enrichers_to_turn_off(conn: Connection, settings: Settings) -> bool:
    """Returns whether `follow_settings` would turn an enricher off. It writes nothing."""
    return bool(fetch_value(conn, QUERIES["any_to_turn_off"], {"names": _enabled_names(settings)}))


def _enabled_names(settings: Settings) -> list[str]:
    return [each.name for each in ENRICHERS if each.is_enabled(settings)]


@contextmanager
def kept_enabled(conn: Connection, enricher: Enricher) -> Iterator[None]:
    """Keeps `follow_settings` from turning an enricher off: a command may have other settings than `up`."""
    conn.execute(QUERIES["lock_enabled"], {"name": enricher.name})
    try:
        yield
    finally:
        with suppress(psycopg.Error):  # A lost connection has released the lock already.
            conn.execute(QUERIES["unlock_enabled"], {"name": enricher.name})


def turn_on(conn: Connection, enricher: Enricher) -> None:
    conn.execute(QUERIES["turn_on"], {"name": enricher.name})


def swept_inputs(conn: Connection, enricher: Enricher) -> str | None:
    inputs: str | None = fetch_value(conn, QUERIES["swept_inputs"], {"name": enricher.name})
    return inputs


def next_due_ids(conn: Connection, enricher: Enricher, after_id: int, limit: int) -> list[int]:
    parameters = {"name": enricher.name, "after_id": after_id, "limit": limit}
    return fetch_values(conn, QUERIES["next_due_ids"], parameters, prepare=False)


def shrink_if_empty(conn: Connection) -> None:
    """Gives back the room that a sweep over all cars took, which no vacuum does for the indexes.

    TRUNCATE would be quicker, but would also hide the entries from a backup that has begun.
    """
    if fetch_value(conn, QUERIES["is_large_and_empty"], {"bytes": MIN_BYTES_TO_SHRINK}):
        conn.execute(QUERIES["vacuum"], prepare=False)
        if fetch_value(conn, QUERIES["is_cut_to_nothing"]):
            with suppress(psycopg.errors.LockNotAvailable), short_transaction(conn):
                conn.execute(QUERIES["reindex_at_once"], prepare=False)


def has_work(conn: Connection, enricher: Enricher, settings: Settings) -> bool:
    if (
        not enricher.is_enabled(settings)
        or conn.execute(QUERIES["in_backoff"], {"name": enricher.name}).rowcount
    ):
        return False
    is_swept = swept_inputs(conn, enricher) == enricher.inputs(conn, settings)
    return not is_swept or bool(next_due_ids(conn, enricher, -1, 1))
