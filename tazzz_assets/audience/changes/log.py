"""The sequencer: it gives committed changes their places in the log. Whoever needs the log runs it."""

from resources.db.batches import commit_batch
from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)
# The rows are narrow and no writer waits for them, so a batch may be far larger than one of cars.
BATCH_CHANGES = 10_000


def hold_sequencer(conn: Connection) -> None:
    """Until the transaction ends, so that positions become visible in their order."""
    conn.execute(QUERIES["hold_sequencer"])


def number_changes(conn: Connection) -> bool:
    """Numbers one batch. Returns whether more may be waiting."""
    if conn.execute(QUERIES["find_unnumbered"], prepare=False).fetchone() is None:
        return False
    hold_sequencer(conn)
    return conn.execute(QUERIES["number"], {"limit": BATCH_CHANGES}, prepare=False).rowcount == BATCH_CHANGES


def number_backlog(conn: Connection) -> None:
    """`conn` is in autocommit mode."""
    while commit_batch(conn, lambda: number_changes(conn)):
        pass
