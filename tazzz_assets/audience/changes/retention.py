"""Pruning the log. Alerts lose nothing by it: the facts of an entry stay until every alert has read them."""

from resources.db.batches import commit_batch
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.audience.changes.log import BATCH_CHANGES

QUERIES = load_queries(__file__)


def has_old_changes(conn: Connection, keep_days: int) -> bool:
    return conn.execute(QUERIES["has_old"], {"keep_days": keep_days}).fetchone() == (True,)


def prune_changes(conn: Connection, keep_days: int) -> int:
    """Returns the entries deleted. `conn` is in autocommit mode.

    The newest of the old entries stays, so that a client that has read it can go on, however long ago.
    """
    ((kept_position,),) = conn.execute(QUERIES["newest_old"], {"keep_days": keep_days})
    forget_read_facts(conn)
    _delete_below(conn, "delete_departures", kept_position)
    return _delete_below(conn, "delete_entries", kept_position)


def forget_read_facts(conn: Connection) -> None:
    ((read_position,),) = conn.execute(QUERIES["read_by_all"])
    _delete_below(conn, "delete_facts", read_position + 1)


def _delete_below(conn: Connection, query_name: str, position: int) -> int:
    parameters = {"position": position, "limit": BATCH_CHANGES}
    total = 0
    while deleted := commit_batch(
        conn, lambda: conn.execute(QUERIES[query_name], parameters, prepare=False).rowcount
    ):
        total += deleted
    return total
