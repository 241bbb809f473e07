"""The stored dictionaries. Each is named by its content's hash, so a cached one is right in any database."""

from hashlib import sha256
from typing import Literal, NamedTuple, TypeAlias

from resources.compression import Dictionary, DictionaryCache
from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)
MAX_CACHED = 8
NO_DICTIONARY = Dictionary()

Purpose: TypeAlias = Literal["slim", "archive"]

_cache = DictionaryCache(MAX_CACHED)


class Newest(NamedTuple):
    digest: bytes | None = None
    dictionary: Dictionary = NO_DICTIONARY
    sampled_rows: int = 0


def cached_dictionaries() -> dict[bytes, Dictionary]:
    """A copy, which keeps them at hand however the cache changes meanwhile."""
    return _cache.copy()


def cache_dictionary(digest: bytes, content: bytes) -> Dictionary:
    return _cache.add(digest, content)


def load_dictionary(conn: Connection, digest: bytes | None) -> Dictionary:
    if digest is None:
        return NO_DICTIONARY
    if cached := _cache.get(digest):
        return cached
    ((content,),) = conn.execute(QUERIES["read"], [digest], binary=True).fetchall()
    return cache_dictionary(digest, content)


def newest_dictionary(conn: Connection, purpose: Purpose) -> Newest:
    row = conn.execute(QUERIES["newest"], [purpose]).fetchone()
    return Newest(row[0], load_dictionary(conn, row[0]), row[1]) if row else Newest()


def add_dictionary(conn: Connection, purpose: Purpose, content: bytes, sampled_rows: int) -> None:
    """`sampled_rows` is 0 for one that only decodes old frames: it never becomes the newest."""
    conn.execute(QUERIES["add"], [sha256(content).digest(), purpose, content, sampled_rows])
