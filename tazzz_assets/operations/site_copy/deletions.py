"""Rows that the site has deleted since they were copied. Their cars stay, as removed."""

from collections.abc import Sequence
from functools import partial

from resources.db.batches import MAX_BATCH_ROWS, BatchRunner, chunks, commit_batch
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.ingest.retirement import NotComplete
from tazzz_assets.ingest.status import set_status
from tazzz_assets.listings.codes import Status
from tazzz_assets.operations.site_copy.tables import KeyedTable

QUERIES = load_queries(__file__)


def retire_deleted(runner: BatchRunner, table: KeyedTable, max_share: float, *, is_dry_run: bool) -> int:
    conn, deleted, copied_count, last_id = runner.conn, [], 0, 0
    while rows := conn.execute(
        QUERIES["next_ids"], {"after_id": last_id, "limit": MAX_BATCH_ROWS}
    ).fetchall():
        deleted += table.absent_among([car_id for (car_id,) in rows])
        copied_count, last_id = copied_count + len(rows), rows[-1][0]
    if len(deleted) > max_share * copied_count:
        raise NotComplete(
            f"{len(deleted):,} of the {copied_count:,} copied cars are no longer at the source, which is "
            f"over {max_share:.0%}; if that is right, pass a higher --max-retired-share"
        )
    if is_dry_run:
        return sum(len(_active_among(conn, ids)) for ids in chunks(deleted))
    return sum(commit_batch(conn, partial(_retire, conn, ids)) for ids in chunks(deleted))


def _retire(conn: Connection, car_ids: Sequence[int]) -> int:
    retired = set_status(conn, _active_among(conn, car_ids), Status.REMOVED)
    conn.execute(QUERIES["note_deleted"], {"ids": list(car_ids)})
    return len(retired)


def _active_among(conn: Connection, car_ids: Sequence[int]) -> list[int]:
    return [car_id for (car_id,) in conn.execute(QUERIES["active_among"], {"ids": list(car_ids)})]
