"""Packs stored cars on a live database, and gives the freed space back. No car takes a new `rev`.

Postgres can only cut the empty end off a file. So the first packing after an upgrade writes every value of
every car anew, into the space that the cars before it have freed.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import msgspec
from msgspec import Struct
from psycopg.sql import SQL, Composable, Composed, Identifier

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries, table_columns
from resources.workers import default_workers
from tazzz_assets.listings.packing import PACKED_COLUMNS, PROSE_COLUMN
from tazzz_assets.listings.shared_texts import must_stay_plain, pack_values
from tazzz_assets.listings.storage import next_car_ids
from tazzz_assets.listings.upkeep import rows_between_tidyings
from tazzz_assets.operations.locks import session_lock

QUERIES = load_queries(__file__)
CHECKPOINT = "pack cars"
# A smaller cut may be only of pages that happened to be empty.
_CUT_SHORT_SHARE = 0.9
_UNDER_WAY = "The cars are being packed already, by another command or by `tazzz up`."
_VARIABLE_TYPES = ("text", "text[]", "jsonb", "tsvector", "bytea")
_PLAIN = [Identifier(f"plain_{name}") for name in PACKED_COLUMNS]


class Packed(Struct):
    cars: int  # Those with a value that was packed.
    bytes_before: int  # Of `parsed_cars`, with its TOAST and indexes.
    bytes_after: int


def is_packing_due(conn: Connection) -> bool:
    """Returns whether cars from before the upgrade wait to be packed, and nobody is at it."""
    return bool(fetch_value(conn, QUERIES["is_due"]))


def pack_stored_cars(runner: BatchRunner, workers: int | None = None) -> Packed:
    """Packs every plain value but those of drafts and visitors' listings. An interrupted run resumes."""
    conn = runner.conn
    with session_lock(conn, QUERIES, _UNDER_WAY):
        bytes_before = fetch_value(conn, QUERIES["size"])
        if last_id := fetch_value(conn, QUERIES["last_released_id"]):
            workers = workers or default_workers(conn, last_id, runner.throttle.rows_per_second)
            cars = _pack_released(runner, workers)
        else:
            statement = QUERIES["next_plain_ids"].format(plain=SQL(", ").join(_PLAIN))
            batches = runner.run(
                lambda after_id, limit: fetch_values(conn, statement, [after_id, limit]), partial(_pack, conn)
            )
            cars = _count_freeing_space(conn, batches)
        return Packed(cars, bytes_before, fetch_value(conn, QUERIES["size"]))


def _pack_released(runner: BatchRunner, workers: int) -> int:
    conn = runner.conn
    conn.execute(QUERIES["free_space"], prepare=False)
    cars = _count_freeing_space(
        conn, runner.spread(partial(next_car_ids, conn), _pack, workers, checkpoint=CHECKPOINT)
    )
    cars += _vacate_end(runner, workers)
    conn.execute(QUERIES["analyze"])
    _rebuild_indexes(conn)
    conn.execute(QUERIES["finish"])
    return cars


def _vacate_end(runner: BatchRunner, workers: int) -> int:
    """Moves the first cars once more, a share at a time, until the TOAST file can be cut short.

    Those that were written before a vacuum had freed any space went to its end. How many they are is
    unknown, since nothing is freed while a backup or a long query runs. Returns how many it packed.
    """
    conn = runner.conn
    conn.execute(QUERIES["free_space"], prepare=False)
    share = rows_between_tidyings(conn)
    cut_short_bytes, moved_to_id, cars = fetch_value(conn, QUERIES["toast_size"]) * _CUT_SHORT_SHARE, -1, 0
    while car_ids := next_car_ids(conn, moved_to_id, share):
        next_ids = partial(next_car_ids, conn, last_id=car_ids[-1])
        cars += sum(packed for _, packed in runner.spread(next_ids, _pack, workers, after_id=moved_to_id))
        conn.execute(QUERIES["cut_short"], prepare=False)
        if fetch_value(conn, QUERIES["toast_size"]) < cut_short_bytes:
            break
        moved_to_id = car_ids[-1]
    return cars


def _count_freeing_space(conn: Connection, batches: Iterator[tuple[int, int]]) -> int:
    share, dead_rows, cars = rows_between_tidyings(conn), 0, 0
    for written, packed in batches:
        cars, dead_rows = cars + packed, dead_rows + written
        if dead_rows >= share:
            conn.execute(QUERIES["free_space"], prepare=False)
            dead_rows = 0
    return cars


def _pack(conn: Connection, car_ids: Sequence[int]) -> tuple[int, int]:
    """Writes the cars anew. Returns how many there were, and how many of them had a value to pack."""
    as_json = SQL(", ").join(SQL("to_json({})::text").format(column) for column in _PLAIN)
    rows = conn.execute(
        QUERIES["lock_plain"].format(as_json=as_json), [list(car_ids)], binary=True
    ).fetchall()
    given = {car_id: {"id": car_id} for car_id, *_ in rows}
    plain = [
        (car_id, name, msgspec.json.format(text, indent=-1))
        for car_id, status, platform, source_id, *texts in rows
        if not must_stay_plain(status, platform, source_id)
        for name, text in zip(PACKED_COLUMNS, texts, strict=True)
        if text is not None
    ]
    for (car_id, name, _), packed in zip(plain, pack_values(conn, [each[1:] for each in plain]), strict=True):
        if packed is not None:
            given[car_id][name] = packed
    parameters = {"ids": list(given), "cars": msgspec.json.encode(list(given.values())).decode()}
    conn.execute(_rewrite_statement(conn), parameters)
    return len(given), sum(len(values) > 1 for values in given.values())


def _rewrite_statement(conn: Connection) -> Composed:
    values: dict[str, Composable] = {
        column.name: SQL("(whole).{}").format(Identifier(column.name))
        for column in table_columns(conn, "parsed_cars")
        if column.type in _VARIABLE_TYPES
    }
    for name in PACKED_COLUMNS:
        plain, packed, given = f"plain_{name}", f"packed_{name}", Identifier("given", name)
        values[plain] = SQL("CASE WHEN {} IS NULL THEN {} END").format(given, values[plain])
        values[packed] = SQL("coalesce({}, {})").format(given, values[packed])
    return QUERIES["rewrite"].format(
        columns=SQL(", ").join(map(Identifier, values)),
        values=SQL(", ").join(values.values()),
        definitions=SQL(", ").join(
            SQL("{} bytea" if name == PROSE_COLUMN else "{} text").format(Identifier(name))
            for name in PACKED_COLUMNS
        ),
    )


def _rebuild_indexes(conn: Connection) -> None:
    """Rebuilds the indexes, which have held two versions of each row, and drops what a killed run left."""
    for index in fetch_rows(conn, QUERIES["indexes"]):
        statement = QUERIES["drop_index" if index.is_left_over else "rebuild_index"]
        conn.execute(statement.format(name=Identifier(index.name)), prepare=False)
