"""The record of imports and of the rows that they rejected."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)


class Reject(NamedTuple):
    file: str
    line: int | None
    cause: str
    raw: bytes = b""


class KeptReject(Struct):
    file: str
    line: int | None
    cause: str
    raw: str
    import_id: int
    rejected_at: datetime


def start_import(conn: Connection, source: str) -> int:
    ((import_id,),) = conn.execute(QUERIES["start"], {"source": storable(source)}).fetchall()
    return int(import_id)


def finish_import(conn: Connection, import_id: int, outcome: object) -> None:
    conn.execute(QUERIES["finish"], {"id": import_id, "outcome": msgspec.json.encode(outcome).decode()})


def last_finish(conn: Connection) -> datetime | None:
    row = conn.execute(QUERIES["last_finish"]).fetchone()
    return row[0] if row else None


def keep_rejects(conn: Connection, import_id: int, rejects: Sequence[Reject]) -> None:
    rows = [(hashlib.sha256(repr(reject).encode()).digest(), import_id, *reject) for reject in rejects]
    if rows:
        conn.cursor().executemany(QUERIES["keep_reject"], rows)


def list_rejects(conn: Connection, limit: int) -> tuple[int, list[KeptReject]]:
    """How many there are, and those of the latest imports."""
    rows = conn.execute(QUERIES["list_rejects"], {"limit": limit}).fetchall()
    rejects = [
        KeptReject(file, line, cause, raw.decode(errors="backslashreplace"), import_id, rejected_at)
        for _, file, line, cause, raw, import_id, rejected_at in rows
    ]
    return (rows[0][0] if rows else 0), rejects


def storable(text: str) -> str:
    """File names and quoted cells may hold what a text column cannot."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")
