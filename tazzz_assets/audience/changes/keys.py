"""Developer keys. A key is 256 random bits, so a fast hash is enough to store it by."""

import hashlib
import secrets
from datetime import datetime

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from resources.errors import OperatorError, UsageError
from tazzz_assets.cards.read.selection import Statement

QUERIES = load_queries(__file__)
MAX_NAME_CHARS = 100


class KeyRecord(Struct):
    name: str
    requests_per_minute: int | None
    created_at: datetime
    revoked_at: datetime | None


def create_key(conn: Connection, name: str, requests_per_minute: int | None = None) -> str:
    key = f"tazzz_{secrets.token_urlsafe(32)}"
    parameters = {"name": _checked(name), "key_sha256": _hashed(key), "per_minute": requests_per_minute}
    if not conn.execute(QUERIES["create"], parameters).rowcount:
        raise OperatorError(f"There is a key named {name!r} already. Revoke it first, or take another name.")
    return key


def revoke_key(conn: Connection, name: str) -> None:
    if not conn.execute(QUERIES["revoke"], {"name": _checked(name)}).rowcount:
        raise OperatorError(f"There is no key named {name!r}; see `tazzz keys list`.")


def read_keys(conn: Connection) -> list[KeyRecord]:
    return [KeyRecord(**row._asdict()) for row in fetch_rows(conn, QUERIES["list"])]


def admission(key: str, default_per_minute: int) -> Statement:
    """Returns the statement that checks a key and counts the request against its limit.

    It gives no row for a bad key, and otherwise `is_admitted` and `per_minute`.
    """
    return Statement(
        QUERIES["admit"].as_string(), {"key_sha256": _hashed(key), "default": default_per_minute}
    )


def _hashed(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _checked(name: str) -> str:
    if not (0 < len(name.strip()) <= MAX_NAME_CHARS and name.isprintable()):
        raise UsageError(f"A key's name must be 1 to {MAX_NAME_CHARS} printable characters.")
    return name.strip()
