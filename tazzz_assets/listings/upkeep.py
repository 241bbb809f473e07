"""What a long pass over the cars does now and then, so that it reuses the space that it frees.

Autovacuum wakes once a minute, which is too seldom, and without `tazzz up` nobody numbers the log of changes.
"""

from collections import Counter
from weakref import WeakKeyDictionary

from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries
from tazzz_assets.listings.change_log import number_backlog

QUERIES = load_queries(__file__)
MIN_ROWS_BETWEEN_TIDYINGS = 20_000
# A vacuum reads whole indexes, so a larger table gets no more of them.
MAX_TIDYINGS_PER_PASS = 24

_untidy_rows = WeakKeyDictionary[Connection, Counter[str]]()


def tidy_after(conn: Connection, rewritten_rows: int = 0, *, new_rows: int = 0) -> None:
    """Notes that cars or cards were written, and tidies once enough were. `conn` is in autocommit mode.

    A new car leaves dead rows only in the queues, so it calls for no vacuum of the large tables.
    """
    rows = _untidy_rows.setdefault(conn, Counter())
    rows.update(rewritten=rewritten_rows, logged=rewritten_rows + new_rows)
    if rows["logged"] >= MIN_ROWS_BETWEEN_TIDYINGS and rows["logged"] >= (due := rows_between_tidyings(conn)):
        if rows["rewritten"] >= due:
            tidy(conn)
        else:
            del rows["logged"]
            _tidy_queues(conn)


def rows_between_tidyings(conn: Connection) -> int:
    return max(MIN_ROWS_BETWEEN_TIDYINGS, int(fetch_value(conn, QUERIES["cars"])) // MAX_TIDYINGS_PER_PASS)


def tidy(conn: Connection) -> None:
    _untidy_rows.pop(conn, None)
    conn.execute(QUERIES["vacuum_cars"], prepare=False)
    _tidy_queues(conn)


def _tidy_queues(conn: Connection) -> None:
    number_backlog(conn)
    conn.execute(QUERIES["vacuum_queues"], prepare=False)
