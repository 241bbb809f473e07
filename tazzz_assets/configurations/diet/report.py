"""How large the sheets are and were, and how often they are found in Postgres's cache."""

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)


class Report(Struct):
    rows: int
    slim_rows: int
    text_rows: int
    slim_rows_without_archive: int
    total_bytes: int  # Tables, TOAST, indexes and dictionaries; not the archive.
    dictionary_bytes: int
    archive_bytes: int
    database_bytes: int
    before_bytes: int | None
    before_diet_bytes: int | None
    before_lz4_bytes: int | None
    database_share_pct: float
    before_database_share_pct: float | None
    blocks_hit: int
    blocks_read: int
    cache_hit_pct: float | None
    heap_cache_hit_pct: float | None
    toast_cache_hit_pct: float | None


def read_report(conn: Connection) -> Report:
    (counts,) = conn.execute(QUERIES["counts"]).fetchall()
    ((total, dictionaries, archive, database),) = conn.execute(QUERIES["sizes"]).fetchall()
    before = {step: sizes for step, *sizes in conn.execute(QUERIES["before"])}
    first_total, first_database = next(iter(before.values()), (None, None))
    ((hit, read, heap_hit, heap_read, toast_hit, toast_read),) = conn.execute(QUERIES["blocks"]).fetchall()
    return Report(
        rows=counts[0],
        slim_rows=counts[1],
        text_rows=counts[2],
        slim_rows_without_archive=counts[3],
        total_bytes=total,
        dictionary_bytes=dictionaries,
        archive_bytes=archive,
        database_bytes=database,
        before_bytes=first_total,
        before_diet_bytes=before.get("diet", [None])[0],
        before_lz4_bytes=before.get("lz4", [None])[0],
        database_share_pct=percent(total, database) or 0.0,
        before_database_share_pct=percent(first_total or 0, first_database or 0),
        blocks_hit=hit,
        blocks_read=read,
        cache_hit_pct=percent(hit, hit + read),
        heap_cache_hit_pct=percent(heap_hit, heap_hit + heap_read),
        toast_cache_hit_pct=percent(toast_hit, toast_hit + toast_read),
    )


def record_size_before(conn: Connection, step: str) -> None:
    now = read_report(conn)
    if now.text_rows:
        conn.execute(QUERIES["record"], [step, now.text_rows, now.total_bytes, now.database_bytes])


def forget_sizes(conn: Connection, step: str) -> None:
    conn.execute(QUERIES["forget"], [step])


def percent(part: float, whole: float) -> float | None:
    return round(100 * part / whole, 2) if whole else None
