"""Archive entries, which hold a sheet's original texts in one frame, and the compression dictionaries.

Both are named by the hash of their content, so a cached dictionary is right in any database.
"""

import struct
from collections.abc import Sequence
from hashlib import sha256
from typing import Literal, NamedTuple, TypeAlias
from uuid import UUID

from resources.compression import DamagedFrame, Dictionary, DictionaryCache
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.configurations.storage.forms import SheetKey, Texts

QUERIES = load_queries(__file__)
MAX_CACHED = 8
NO_DICTIONARY = Dictionary()

Purpose: TypeAlias = Literal["slim", "archive"]

_cache = DictionaryCache(MAX_CACHED)

# Each column's length, or -1 for null. The texts follow.
_HEADER = struct.Struct("<4i")


class TrainedDictionary(NamedTuple):
    digest: bytes | None = None
    dictionary: Dictionary = NO_DICTIONARY
    sampled_rows: int = 0


def cached_dictionaries() -> dict[bytes, Dictionary]:
    """Returns a copy of the cache, which stays whole however the cache changes meanwhile."""
    return _cache.copy()


def cache_dictionary(digest: bytes, content: bytes) -> Dictionary:
    return _cache.add(digest, content)


def load_dictionary(conn: Connection, digest: bytes | None) -> Dictionary:
    if digest is None:
        return NO_DICTIONARY
    if cached := _cache.get(digest):
        return cached
    ((content,),) = conn.execute(QUERIES["read_dictionary"], [digest], binary=True).fetchall()
    return cache_dictionary(digest, content)


def newest_dictionary(conn: Connection, purpose: Purpose) -> TrainedDictionary:
    row = conn.execute(QUERIES["newest_dictionary"], [purpose]).fetchone()
    return TrainedDictionary(row[0], load_dictionary(conn, row[0]), row[1]) if row else TrainedDictionary()


def add_dictionary(conn: Connection, purpose: Purpose, content: bytes, sampled_rows: int) -> None:
    """Stores a dictionary. With `sampled_rows` 0 it only decodes old frames and never becomes the newest."""
    conn.execute(QUERIES["add_dictionary"], [sha256(content).digest(), purpose, content, sampled_rows])


class ArchiveEntry(NamedTuple):
    digest: UUID
    dictionary: bytes | None
    texts_zstd: bytes

    def open(self, dictionary: Dictionary) -> Texts:
        packed = dictionary.decompress(self.texts_zstd)
        if digest_of(packed) != self.digest:
            raise DamagedFrame("the text does not match its hash")
        texts: list[bytes | None] = []
        start = _HEADER.size
        for length in _HEADER.unpack_from(packed):
            texts.append(None if length < 0 else packed[start : start + length])
            start += max(length, 0)
        return texts


def pack(texts: Texts) -> bytes:
    header = _HEADER.pack(*(-1 if text is None else len(text) for text in texts))
    return b"".join([header, *filter(None, texts)])


def digest_of(packed: bytes) -> UUID:
    return UUID(bytes=sha256(packed).digest()[:16])


def put_entry(conn: Connection, key: SheetKey, entry: ArchiveEntry) -> None:
    conn.execute(QUERIES["put_entry"], key._asdict() | entry._asdict())


def read_originals(conn: Connection, key: SheetKey, originals: Sequence[UUID | None]) -> Texts:
    """Returns the archived texts; None for a column that has no digest, or no entry in the database."""
    if not any(originals):
        return [None] * len(originals)
    rows = conn.execute(
        QUERIES["read_entry"], key._asdict() | {"digests": list(originals)}, binary=True
    ).fetchall()
    opened = {row[0]: ArchiveEntry(*row).open(load_dictionary(conn, row[1])) for row in rows}
    return [opened[digest][number] if digest in opened else None for number, digest in enumerate(originals)]


def reads_back(conn: Connection, key: SheetKey, digest: UUID, texts: Texts) -> bool:
    row = conn.execute(QUERIES["read_entry"], key._asdict() | {"digests": [digest]}, binary=True).fetchone()
    return row is not None and load_dictionary(conn, row[1]).decompress(row[2]) == pack(texts)


def delete_superseded(conn: Connection, key: SheetKey) -> None:
    conn.execute(QUERIES["delete_superseded"], key._asdict())
