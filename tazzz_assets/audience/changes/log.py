"""The log of changes: numbering committed changes, and pruning old ones.

Whoever needs the log runs the sequencer. Alerts lose nothing by pruning: the facts of an entry stay until
every alert has read them.
"""

from resources.db.batches import commit_batch
from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries

QUERIES = load_queries(__file__)
# The rows are narrow and no writer waits for them, so a batch may be far larger than one of cars.
BATCH_CHANGES = 10_000


def lock_sequencer(conn: Connection) -> None:
    """Locks the sequencer until the transaction ends, so that positions become visible in their order."""
    conn.execute(QUERIES["lock_sequencer"])


def number_changes(conn: Connection) -> bool:
    """Numbers one batch. Returns whether more may be waiting."""
    if fetch_value(conn, QUERIES["find_unnumbered"], prepare=False) is None:
        return False
    lock_sequencer(conn)
    return conn.execute(QUERIES["number"], {"limit": BATCH_CHANGES}, prepare=False).rowcount == BATCH_CHANGES


def needs_numbering(conn: Connection) -> bool:
    """Returns whether an alert may be waiting for an unnumbered change, or 1,000 changes have piled up."""
    return bool(fetch_value(conn, QUERIES["needs_numbering"], prepare=False))


def number_backlog(conn: Connection) -> None:
    """Numbers every waiting change. `conn` is in autocommit mode."""
    while commit_batch(conn, lambda: number_changes(conn)):
        pass


def has_old_changes(conn: Connection, keep_days: int) -> bool:
    return bool(fetch_value(conn, QUERIES["has_old"], {"keep_days": keep_days}))


def prune_changes(conn: Connection, keep_days: int) -> int:
    """Deletes old entries, and returns how many. `conn` is in autocommit mode.

    The newest of the old entries stays, so that a client that has read it can go on, however long ago.
    """
    kept_position = fetch_value(conn, QUERIES["newest_old"], {"keep_days": keep_days})
    forget_read_facts(conn)
    _delete_below(conn, "delete_departures", kept_position)
    return _delete_below(conn, "delete_entries", kept_position)


def forget_read_facts(conn: Connection) -> None:
    read_position = fetch_value(conn, QUERIES["read_by_all"])
    _delete_below(conn, "delete_facts", read_position + 1)


def _delete_below(conn: Connection, query_name: str, position: int) -> int:
    parameters = {"position": position, "limit": BATCH_CHANGES}
    total = 0
    while deleted := commit_batch(
        conn, lambda: conn.execute(QUERIES[query_name], parameters, prepare=False).rowcount
    ):
        total += deleted
    return total
