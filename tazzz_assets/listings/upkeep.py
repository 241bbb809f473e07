"""What a long pass over the cars does now and then, so that it reuses the space that it frees.

Autovacuum wakes once a minute, which is too seldom, and without `tazzz up` nobody numbers the log of changes.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries
from tazzz_assets.listings.change_log import number_backlog

QUERIES = load_queries(__file__)
MIN_ROWS_BETWEEN_TIDYINGS = 20_000
# A vacuum reads whole indexes, so a larger table gets no more of them.
MAX_TIDYINGS_PER_PASS = 24


@dataclass
class _RowsSinceVacuum:
    of_cars: int = 0
    of_queues: int = 0


_untidy_rows = WeakKeyDictionary[Connection, _RowsSinceVacuum]()


def tidy_after(conn: Connection, rewritten_rows: int, *, queued_rows: int = 0) -> None:
    """Notes that cars or cards were written, and tidies once enough were. `conn` is in autocommit mode.

    `queued_rows` left dead rows only in the queues, as new cars do, and need no vacuum of the large tables.
    """
    rows = _untidy_rows.setdefault(conn, _RowsSinceVacuum())
    rows.of_cars += rewritten_rows
    rows.of_queues += rewritten_rows + queued_rows
    if rows.of_queues < MIN_ROWS_BETWEEN_TIDYINGS:
        return
    due_rows = rows_between_tidyings(conn)
    if are_cars_due := rows.of_cars >= due_rows:
        rows.of_cars = 0
        conn.execute(QUERIES["vacuum_cars"], prepare=False)
    if are_cars_due or rows.of_queues >= due_rows:
        rows.of_queues = 0
        number_backlog(conn)
        conn.execute(QUERIES["vacuum_queues"], prepare=False)


def rows_between_tidyings(conn: Connection) -> int:
    return max(MIN_ROWS_BETWEEN_TIDYINGS, int(fetch_value(conn, QUERIES["cars"])) // MAX_TIDYINGS_PER_PASS)
