"""The stored form of a source record."""

from collections.abc import Sequence
from typing import NamedTuple

from resources.compression import compress, decompress
from resources.database import Connection


class Payload(NamedTuple):
    platform: str
    kind: str
    raw: bytes


def pack_payloads(conn: Connection, payloads: Sequence[Payload]) -> list[bytes]:
    return [compress(payload.raw) for payload in payloads]


def unpack_payload(conn: Connection, frame: bytes) -> bytes:
    """Raises DamagedFrame."""
    return decompress(frame)
