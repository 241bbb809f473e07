"""Archive entries: a sheet's original texts in one frame, named by the hash of what it holds."""

import struct
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple
from uuid import UUID

from resources.compression import DamagedFrame, Dictionary
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.configurations.storage.dictionaries import load_dictionary
from tazzz_assets.configurations.storage.forms import SheetKey, Texts

QUERIES = load_queries(__file__)
# Each column's length, or -1 for null. The texts follow.
_HEADER = struct.Struct("<4i")


class Entry(NamedTuple):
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


def put_entry(conn: Connection, key: SheetKey, entry: Entry) -> None:
    conn.execute(QUERIES["put"], key._asdict() | entry._asdict())


def read_originals(conn: Connection, key: SheetKey, originals: Sequence[UUID | None]) -> Texts:
    """None for a column that `originals` does not name, or whose entry is not in the database."""
    if not any(originals):
        return [None] * len(originals)
    rows = conn.execute(QUERIES["read"], key._asdict() | {"digests": list(originals)}, binary=True).fetchall()
    opened = {row[0]: Entry(*row).open(load_dictionary(conn, row[1])) for row in rows}
    return [opened[digest][number] if digest in opened else None for number, digest in enumerate(originals)]


def reads_back(conn: Connection, key: SheetKey, digest: UUID, texts: Texts) -> bool:
    row = conn.execute(QUERIES["read"], key._asdict() | {"digests": [digest]}, binary=True).fetchone()
    return row is not None and load_dictionary(conn, row[1]).decompress(row[2]) == pack(texts)


def delete_superseded(conn: Connection, key: SheetKey) -> None:
    conn.execute(QUERIES["delete_superseded"], key._asdict())
