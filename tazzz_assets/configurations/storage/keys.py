"""The whitelist, which is what the consumers declare plus what the operator keeps; and new keys."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.errors import UsageError
from tazzz_assets.configurations.consumers import CONSUMERS
from tazzz_assets.configurations.storage.paths import Whitelist, is_path, map_paths, overlap, walk

QUERIES = load_queries(__file__)
MAX_NEW_KEYS_PER_SHEET = 50

DECLARED = {
    consumer.name: [
        ".".join((root, *path))
        for root, paths in (("config", consumer.config_paths), ("properties", consumer.properties_paths))
        for path in paths
    ]
    for consumer in CONSUMERS
}
DECLARED_PATHS = frozenset(path for paths in DECLARED.values() for path in paths)
# With what the two sites sent in March 2026.
KNOWN_PATHS = DECLARED_PATHS | set(Path(__file__).with_name("known_keys.txt").read_text("utf-8").split())
MAP_PATHS = map_paths(KNOWN_PATHS)

_whitelist = lru_cache(4)(Whitelist)


def read_whitelist(conn: Connection) -> Whitelist:
    return _whitelist(DECLARED_PATHS | set(operator_paths(conn)))


def operator_paths(conn: Connection) -> list[str]:
    return [path for (path,) in conn.execute(QUERIES["kept"])]


def consumers_of(path: str) -> list[str]:
    return [name for name, paths in DECLARED.items() if any(overlap(path, each) for each in paths)]


def decide_key(conn: Connection, path: str, *, is_kept: bool) -> None:
    if not is_path(path):
        raise UsageError(f"{path!r} is not a key path such as properties.wiki_info.abstract.")
    if not is_kept and (consumers := consumers_of(path)):
        raise UsageError(f"{path} cannot be left out: {' and '.join(consumers)} would miss it.")
    conn.execute(QUERIES["decide"], {"path": path, "is_kept": is_kept})


def unknown_paths(values: Sequence[Any]) -> list[str]:
    return sorted({path for path, _ in walk(values, MAP_PATHS)} - KNOWN_PATHS)[:MAX_NEW_KEYS_PER_SHEET]


def note_keys(conn: Connection, paths: Iterable[str]) -> list[str]:
    """Returns those never seen before."""
    listed = sorted(set(paths) - KNOWN_PATHS)
    return [path for (path,) in conn.execute(QUERIES["note"], [listed])] if listed else []


def undecided_keys(conn: Connection) -> dict[str, datetime]:
    """The new keys that the operator has neither kept nor left out, and when each first came."""
    rows = conn.execute(QUERIES["undecided"])
    return {path: seen_at for path, seen_at in rows if path not in KNOWN_PATHS}
