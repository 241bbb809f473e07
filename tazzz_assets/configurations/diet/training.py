"""Training the two dictionaries on a sample of the table."""

from contextlib import suppress
from hashlib import sha256

from resources.compression import DamagedFrame, Dictionary, train_dictionary
from resources.db.connections import Connection
from resources.db.queries import fetch_value, fetch_values, load_queries
from resources.files.disk import KB, MB
from tazzz_assets.configurations.storage.archive import (
    Purpose,
    TrainedDictionary,
    add_dictionary,
    newest_dictionary,
    pack,
)
from tazzz_assets.configurations.storage.forms import parse_texts
from tazzz_assets.configurations.storage.keys import read_whitelist
from tazzz_assets.configurations.storage.rows import read_row
from tazzz_assets.configurations.storage.writing import encode_slim

QUERIES = load_queries(__file__)
MIN_ROWS, MAX_ROWS = 10, 200
# Training holds three copies of its samples.
MAX_SAMPLE_BYTES = 40 * MB
PURPOSES: tuple[Purpose, ...] = ("slim", "archive")
MIN_DICTIONARY_BYTES, MAX_DICTIONARY_BYTES = 4 * KB, MB
SAMPLE_BYTES_PER_DICTIONARY_BYTE = 20
# A dictionary from a small table is trained again once the table offers this many times the rows,
# or a full sample.
REGROWTH = 4


def train_where_needed(conn: Connection, *, is_forced: bool = False) -> dict[Purpose, TrainedDictionary]:
    """Trains the dictionaries that are missing or outgrown, and returns them without storing them."""
    row_ids = sample_ids(conn, MAX_ROWS)
    trained = {}
    for purpose in PURPOSES:
        sampled_rows = newest_dictionary(conn, purpose).sampled_rows
        is_needed = is_forced or min(sampled_rows * REGROWTH, MAX_ROWS) <= len(row_ids) > sampled_rows
        if is_needed and len(samples := _samples(conn, purpose, row_ids)) >= MIN_ROWS:
            size_bytes = min(MAX_DICTIONARY_BYTES, sum(map(len, samples)) // SAMPLE_BYTES_PER_DICTIONARY_BYTE)
            if content := train_dictionary(samples, max(size_bytes, MIN_DICTIONARY_BYTES)):
                trained[purpose] = TrainedDictionary(
                    sha256(content).digest(), Dictionary(content), len(row_ids)
                )
    return trained


def has_full_sample(conn: Connection) -> bool:
    return bool(conn.execute(QUERIES["nth_row"], [MAX_ROWS]).rowcount)


def store_trained(conn: Connection, trained: dict[Purpose, TrainedDictionary]) -> None:
    for purpose, newest in trained.items():
        add_dictionary(conn, purpose, newest.dictionary.content, newest.sampled_rows)


def packing_advice(conn: Connection) -> str | None:
    rows = fetch_value(conn, QUERIES["without_dictionary"])
    if rows < MIN_ROWS:
        return None
    return (
        f"{rows:,} slim sheets were stored before there was a dictionary, and take several times the room; "
        "`tazzz configs diet` packs them."
    )


def sample_ids(conn: Connection, count: int) -> list[int]:
    return fetch_values(conn, QUERIES["sample"], [count])


def _samples(conn: Connection, purpose: Purpose, row_ids: list[int]) -> list[bytes]:
    whitelist = read_whitelist(conn)
    samples: list[bytes] = []
    for row_id in row_ids:
        if len(samples) >= MIN_ROWS and sum(map(len, samples)) >= MAX_SAMPLE_BYTES:
            break
        with suppress(DamagedFrame, RecursionError):  # The diet reports such a row.
            if stored := read_row(conn, row_id):
                row = stored.with_originals(conn)
                if purpose == "slim":
                    samples.append(
                        encode_slim(whitelist.cut(parse_texts(row.texts, row.slim_values(conn))[0]))
                    )
                elif any(row.texts):
                    samples.append(pack(row.texts))
    return samples
