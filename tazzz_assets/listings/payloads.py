"""The stored form of a source record: a zstd frame that names a dictionary trained on records of its source.

A dictionary is written in the transaction of the first frames that need it, so they stand or fall together.
Which one to use is asked of the database each time; only contents are cached.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from resources.compression import (
    FAST_LEVEL,
    DamagedFrame,
    Dictionary,
    DictionaryCache,
    compress,
    decompress,
    dictionary_id,
    train_dictionary,
)
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries

QUERIES = load_queries(__file__)
# Ten times as many samples gain about 1%.
MIN_SAMPLES = 100
MAX_SAMPLES = 200
MAX_DICTIONARY_BYTES = 2**18
_WINDOW_LOG = 19

_cache = DictionaryCache(64, _WINDOW_LOG)


class PayloadSource(NamedTuple):
    platform: str
    kind: str


class Payload(NamedTuple):
    platform: str
    kind: str
    raw: bytes

    @property
    def source(self) -> PayloadSource:
        return PayloadSource(self.platform, str(self.kind))


def pack_payloads(conn: Connection, payloads: Sequence[Payload]) -> list[bytes]:
    """Compresses the records. Trains a source's first dictionary once enough are given or stored."""
    if not payloads:
        return []
    by_source = defaultdict[PayloadSource, list[bytes]](list)
    for payload in payloads:
        by_source[payload.source].append(payload.raw)
    dictionaries, frames = newest_dictionaries(conn, by_source), {}
    # A source at a time keeps its dictionary in the CPU's cache, which saves over a third of the time.
    for source, raws in by_source.items():
        dictionary = dictionaries.get(source) or _train_first(conn, source, raws)
        frames[source] = iter([pack_with(dictionary, raw) for raw in raws])
    return [next(frames[payload.source]) for payload in payloads]


def pack_with(dictionary: Dictionary | None, raw: bytes) -> bytes:
    return dictionary.compress(raw, FAST_LEVEL) if dictionary else compress(raw)


def unpack_payload(conn: Connection, frame: bytes) -> bytes:
    """Returns the record in a frame. Raises `DamagedFrame`."""
    needed_id = dictionary_id(frame)
    if not needed_id:
        return decompress(frame)
    digest = fetch_value(conn, QUERIES["digest"], [needed_id])
    if digest is None:
        raise DamagedFrame(f"its dictionary, {needed_id}, is not in payload_dictionaries")
    return _load(conn, digest).decompress(frame)


def newest_dictionaries(
    conn: Connection, sources: Iterable[PayloadSource]
) -> dict[PayloadSource, Dictionary]:
    digests = {
        PayloadSource(row.platform, row.kind): row.digest for row in fetch_rows(conn, QUERIES["newest"])
    }
    return {source: _load(conn, digests[source]) for source in digests.keys() & sources}


def read_samples(conn: Connection, frames: Iterable[bytes]) -> list[bytes]:
    """Returns the beginning of each frame that opens."""
    samples = []
    for frame in frames:
        with suppress(DamagedFrame):
            samples.append(unpack_payload(conn, frame)[:MAX_DICTIONARY_BYTES])
    return samples


def train_on(conn: Connection, samples: Sequence[bytes]) -> Dictionary | None:
    """Trains a dictionary with a new id, and does not store it."""
    new_id = fetch_value(conn, QUERIES["next_id"])
    # A dictionary as large as its samples would only be a copy of them.
    content = train_dictionary(samples, min(MAX_DICTIONARY_BYTES, sum(map(len, samples)) // 4), new_id)
    return Dictionary(content, _WINDOW_LOG) if content else None


def add_dictionary(
    conn: Connection, source: PayloadSource, dictionary: Dictionary, sampled_rows: int
) -> None:
    row = {"id": dictionary.id, "content": dictionary.content, "sampled_rows": sampled_rows}
    conn.execute(QUERIES["add"], source._asdict() | row)


def _train_first(conn: Connection, source: PayloadSource, raws: Sequence[bytes]) -> Dictionary | None:
    """Trains and stores a source's first dictionary, or returns None at once while another writer does."""
    wanted = source._asdict() | {"limit": MIN_SAMPLES}
    if fetch_value(conn, QUERIES["count_stored"], wanted) + len(raws) < MIN_SAMPLES:
        return None
    if not fetch_value(conn, QUERIES["claim_training"], wanted):
        return None
    if trained_meanwhile := newest_dictionaries(conn, [source]).get(source):
        return trained_meanwhile
    stored = read_samples(conn, fetch_values(conn, QUERIES["stored"], wanted))
    given = [raw[:MAX_DICTIONARY_BYTES] for raw in raws[:MAX_SAMPLES]]
    samples = list(dict.fromkeys(given + stored))[:MAX_SAMPLES]
    dictionary = train_on(conn, samples) if len(samples) >= MIN_SAMPLES else None
    if dictionary:
        add_dictionary(conn, source, dictionary, len(samples))
    return dictionary


def _load(conn: Connection, digest: bytes) -> Dictionary:
    if cached := _cache.get(digest):
        return cached
    return _cache.add(digest, fetch_value(conn, QUERIES["content"], [digest]))
