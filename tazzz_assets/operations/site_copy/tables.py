"""A table of the existing site, walked in the order of a whole-number key. Every cell comes as text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import md5
from typing import Any, NamedTuple

from psycopg.rows import TupleRow
from psycopg.sql import SQL, Composable, Identifier

from tazzz_assets.operations.site_copy.source import QUERIES, Source

# Above this, the planner's estimate spares the site a scan.
MAX_COUNTED_ROWS = 100_000

Cells = dict[str, str]  # By column, without the nulls.


class Column(NamedTuple):
    name: str
    base_type: str
    category: str  # pg_type.typcategory: N a number, D a date, A an array.
    shown_type: str

    @property
    def is_integer(self) -> bool:
        return self.base_type in ("int2", "int4", "int8")

    @property
    def as_text(self) -> Composable:
        if self.category == "A":
            return SQL("to_json({})::text").format(Identifier(self.name))
        return SQL("{}::numeric::text" if self.base_type == "money" else "{}::text").format(
            Identifier(self.name)
        )


class Table(NamedTuple):
    schema: str
    name: str
    columns: list[Column]
    estimated_rows: int


class Scanned(NamedTuple):
    key: int
    digest: str
    size_bytes: int


class Fetched(NamedTuple):
    """All the rows that have one key."""

    digest: str
    rows: list[Cells]


class Survey(NamedTuple):
    rows: int
    first_key: int | None
    last_key: int | None
    keyless_rows: int


def find_table(source: Source, schema: str | None, name: str) -> Table | None:
    for oid, found_schema, rows in source.ask(QUERIES["find_table"], {"schema": schema, "table": name}):
        columns = [Column(*row) for row in source.ask(QUERIES["list_columns"], {"oid": oid})]
        return Table(found_schema, name, columns, rows)
    return None


@dataclass(frozen=True)
class KeyedTable:
    source: Source
    table: Table
    key: Column

    def survey(self) -> Survey:
        rows = self.table.estimated_rows
        if rows <= MAX_COUNTED_ROWS:
            ((rows,),) = self._ask("count_rows")
        return Survey(rows, *self._ask("survey_keys")[0])

    def scan(self, after: int, last: int, limit: int) -> list[Scanned]:
        return [Scanned(*row) for row in self._ask("scan", after=after, last=last, limit=limit)]

    def fetch(self, keys: Sequence[int]) -> dict[int, Fetched]:
        names = [column.name for column in self.table.columns]
        cells = SQL(", ").join(column.as_text for column in self.table.columns)
        by_key: dict[int, dict[str, Cells]] = defaultdict(dict)
        digests: dict[int, list[str]] = defaultdict(list)
        for key, digest, *values in self._ask("fetch", cells=cells, keys=list(keys)):
            digests[key].append(digest)
            by_key[key][digest] = {
                name: value for name, value in zip(names, values, strict=True) if value is not None
            }
        return {key: Fetched(digest_of(sorted(digests[key])), [*by_key[key].values()]) for key in by_key}

    def absent_among(self, keys: Sequence[int]) -> list[int]:
        return sorted(set(keys) - {key for (key,) in self._ask("find_keys", keys=list(keys))})

    def _ask(self, query: str, **parts: Any) -> list[TupleRow]:
        # Values go in as literals: beside parameters, a % in a column's name would be taken for one.
        key: Composable = Identifier(self.key.name)
        statement = QUERIES[query].format(
            table=Identifier(self.table.schema, self.table.name),
            key=key if self.key.is_integer else QUERIES["key_of_text"].format(column=key),
            columns=SQL(", ").join(Identifier(column.name) for column in self.table.columns),
            **parts,
        )
        return self.source.ask(statement)


def digest_of(parts: Iterable[str]) -> str:
    return md5("".join(parts).encode(), usedforsecurity=False).hexdigest()
