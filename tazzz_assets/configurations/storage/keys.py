"""The whitelist of key paths, which the consumers declare and the operator extends, and the new keys.

A path such as `config.info.*.value` keeps everything below it. `*` is any key of a map, and a list takes no
step. The `_ru` columns follow the paths of their originals.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeAlias

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from resources.errors import UsageError
from tazzz_assets.configurations.parsing.consumers import CONSUMERS
from tazzz_assets.configurations.storage.forms import SheetValues

ROOTS = ("config", "properties", "config", "properties")
ANY_KEY = "*"
# Bounds on the paths of one sheet, whatever it holds. An object with more keys is a map.
MAX_DEPTH, MAX_FIELDS, MAX_KEY_CHARACTERS = 12, 100, 80

_PATH = re.compile(r"(config|properties)(\.[^.\x00]+)+")

# The parts that are kept below a key. None keeps it all.
_Tree: TypeAlias = "dict[str, _Tree] | None"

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
# The file lists what the two sites sent in March 2026.
KNOWN_PATHS = DECLARED_PATHS | set(Path(__file__).with_name("known_keys.txt").read_text("utf-8").split())


def _is_path(text: str) -> bool:
    return _PATH.fullmatch(text) is not None


def overlap(one: str, other: str) -> bool:
    """Returns whether either path lies within the other."""
    return all(a == b or ANY_KEY in (a, b) for a, b in zip(one.split("."), other.split("."), strict=False))


class Whitelist:
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = sorted(set(paths))
        self.fingerprint = int.from_bytes(sha256("\n".join(self.paths).encode()).digest()[:8], signed=True)
        steps = [path.split(".") for path in self.paths]
        self._trees = [_tree([each[1:] for each in steps if each[0] == root]) for root in ROOTS]

    def keeps(self, path: str) -> bool:
        """Returns whether all of the path is kept, or something below it."""
        return any(overlap(path, kept) for kept in self.paths)

    def cut(self, values: Sequence[Any]) -> SheetValues:
        return SheetValues(*map(_cut, values, self._trees))


def walk(values: Sequence[Any], maps: frozenset[str]) -> Iterator[tuple[str, list[Any]]]:
    """Yields each path in each column, with its values. The keys of the objects at `maps` become `*`."""
    for root, value in zip(ROOTS, values, strict=True):
        yield from _below(root, [value], maps, MAX_DEPTH)


def _map_paths(paths: Iterable[str]) -> frozenset[str]:
    return frozenset(path[: star.start()] for path in paths for star in re.finditer(r"\.\*", path))


def _tree(paths: list[list[str]]) -> _Tree:
    if [] in paths:
        return None
    firsts = {path[0] for path in paths}
    return {first: _tree([path[1:] for path in paths if path[0] in (first, ANY_KEY)]) for first in firsts}


def _cut(value: Any, tree: _Tree) -> Any:
    if tree is None:
        return value
    if type(value) is list:
        return [_cut(item, tree) for item in value]
    if type(value) is not dict:
        return value
    if ANY_KEY in tree:
        return {key: _cut(item, tree.get(key, tree[ANY_KEY])) for key, item in value.items()}
    kept = {}  # A comprehension would cost one more call for each of a sheet's 2,000 objects.
    for key, below in tree.items():
        if key in value:
            item = value[key]
            kept[key] = item if below is None or item is None else _cut(item, below)
    return kept


def _below(path: str, values: list[Any], maps: frozenset[str], depth: int) -> Iterator[tuple[str, list[Any]]]:
    # A level at a time: a call for each of a sheet's 20,000 values would cost far more.
    kinds = set(map(type, values)) if depth else set()
    if list in kinds:
        items = [item for value in values if type(value) is list for item in value]
        yield from _below(path, items, maps, depth - 1)
    if dict not in kinds:
        return
    objects = [value for value in values if type(value) is dict]
    keys = set().union(*objects)
    if path in maps or len(keys) > MAX_FIELDS:
        fields = {ANY_KEY: [item for each in objects for item in each.values()]}
    else:
        fields = {key: [each[key] for each in objects if key in each] for key in keys}
    for key, found in fields.items():
        below = f"{path}.{key[:MAX_KEY_CHARACTERS].replace(chr(0), '')}"
        yield below, found
        yield from _below(below, found, maps, depth - 1)


MAP_PATHS = _map_paths(KNOWN_PATHS)

_whitelist = lru_cache(4)(Whitelist)


def read_whitelist(conn: Connection) -> Whitelist:
    return _whitelist(DECLARED_PATHS | set(operator_paths(conn)))


def operator_paths(conn: Connection) -> list[str]:
    return fetch_values(conn, QUERIES["kept"])


def consumers_of(path: str) -> list[str]:
    return [name for name, paths in DECLARED.items() if any(overlap(path, each) for each in paths)]


def decide_key(conn: Connection, path: str, *, is_kept: bool) -> None:
    if not _is_path(path):
        raise UsageError(f"{path!r} is not a key path such as properties.wiki_info.abstract.")
    if not is_kept and (consumers := consumers_of(path)):
        raise UsageError(f"{path} cannot be left out: {' and '.join(consumers)} would miss it.")
    conn.execute(QUERIES["decide"], {"path": path, "is_kept": is_kept})


def unknown_paths(values: Sequence[Any]) -> list[str]:
    return sorted({path for path, _ in walk(values, MAP_PATHS)} - KNOWN_PATHS)[:MAX_NEW_KEYS_PER_SHEET]


def note_keys(conn: Connection, paths: Iterable[str]) -> list[str]:
    """Records the paths, and returns those never seen before."""
    listed = sorted(set(paths) - KNOWN_PATHS)
    return fetch_values(conn, QUERIES["note"], [listed]) if listed else []


def undecided_keys(conn: Connection) -> dict[str, datetime]:
    """Returns the new keys that the operator has neither kept nor left out, and when each first came."""
    rows = fetch_rows(conn, QUERIES["undecided"])
    return {row.path: row.first_seen_at for row in rows if row.path not in KNOWN_PATHS}
