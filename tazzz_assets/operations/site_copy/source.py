"""Reading an existing site's database: the connection, and its tables in the order of a whole-number key.

The site is live, so each statement is a read-only transaction of its own. Every cell comes as text.
"""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from hashlib import md5
from typing import Any, NamedTuple

import psycopg
from psycopg.sql import SQL, Composable, Composed, Identifier

from resources.db.connections import CONNECT_TIMEOUT_SECONDS, Connection, connection_parameters, error_cause
from resources.db.queries import fetch_rows, load_queries
from resources.errors import OperatorError, UsageError

QUERIES = load_queries(__file__)
_DRIVER = re.compile(r"^(postgres(?:ql)?)\+\w+://")  # As SQLAlchemy writes it.

# Above this, the planner's estimate spares the site a scan.
MAX_COUNTED_ROWS = 100_000

RowCells = dict[str, str]  # By column, without the nulls.


class UnreadableRows(OperatorError):
    """The statement failed on the data, so one that asks for other rows may not."""


class SiteDatabase:
    def __init__(self, conn: Connection, time_zone: str) -> None:
        conn.read_only = True
        self._conn = conn
        self._time_zone = time_zone
        self.place = f"{conn.info.host}:{conn.info.port}/{conn.info.dbname}"

    def fetch(self, query: SQL | Composed, parameters: Mapping[str, Any] | None = None) -> list[Any]:
        try:
            with self._conn.transaction():
                self._conn.execute(QUERIES["set_up_transaction"], {"time_zone": self._time_zone})
                return fetch_rows(self._conn, query, parameters)
        except psycopg.DataError as error:
            raise UnreadableRows(f"The source cannot give it: {error_cause(error)}.") from None
        except psycopg.Error as error:
            raise OperatorError(
                f"Reading the source failed: {error_cause(error)}. "
                "What was copied is kept; run it again to go on."
            ) from None

    def is_same_database(self, conn: Connection) -> bool:
        """Returns whether `conn` is to this database, which has many addresses.

        One takes a lock, and the other looks for it.
        """
        token = {"high": secrets.randbits(31), "low": secrets.randbits(31)}
        with conn.transaction():
            conn.execute(QUERIES["hold_token"], token)
            return bool(self.fetch(QUERIES["find_token"], token))


@contextmanager
def open_source(url: str, time_zone: str = "UTC") -> Iterator[SiteDatabase]:
    url = _DRIVER.sub(r"\1://", url.strip())
    try:
        parameters = connection_parameters(url)
    except UsageError as error:
        raise UsageError(str(error).replace("TAZZZ_DATABASE_URL", "The source's URL")) from None
    if not parameters.keys() & {"dbname", "service"}:  # libpq would pick one by itself.
        raise UsageError("The source's URL must name a database, as in postgresql://user@host:5432/name.")
    try:
        conn = psycopg.connect(
            url,
            client_encoding="UTF8",
            prepare_threshold=None,
            fallback_application_name="tazzz-site-copy",
            connect_timeout=parameters.get("connect_timeout", CONNECT_TIMEOUT_SECONDS),
        )
    except psycopg.Error as error:
        raise OperatorError(f"Cannot connect to the source: {error_cause(error)}.") from None
    with closing(conn):
        yield SiteDatabase(conn, time_zone)


class SiteColumn(NamedTuple):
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


class SiteTable(NamedTuple):
    schema: str
    name: str
    columns: list[SiteColumn]
    estimated_rows: int


class RowDigest(NamedTuple):
    key: int
    digest: str
    size_bytes: int


class FetchedRows(NamedTuple):
    """All the rows that have one key."""

    digest: str
    rows: list[RowCells]


class TableSurvey(NamedTuple):
    rows: int
    first_key: int | None
    last_key: int | None
    keyless_rows: int


def find_table(source: SiteDatabase, schema: str | None, name: str) -> SiteTable | None:
    for found in source.fetch(QUERIES["find_table"], {"schema": schema, "table": name}):
        columns = source.fetch(QUERIES["list_columns"], {"oid": found.oid})
        return SiteTable(found.schema, name, [SiteColumn(**row._asdict()) for row in columns], found.rows)
    return None


@dataclass(frozen=True)
class KeyedTable:
    source: SiteDatabase
    table: SiteTable
    key: SiteColumn

    def survey(self) -> TableSurvey:
        rows = self.table.estimated_rows
        if rows <= MAX_COUNTED_ROWS:
            rows = self._query("count_rows")[0].rows
        return TableSurvey(rows, **self._query("survey_keys")[0]._asdict())

    def scan(self, after: int, last: int, limit: int) -> list[RowDigest]:
        return [
            RowDigest(**row._asdict()) for row in self._query("scan", after=after, last=last, limit=limit)
        ]

    def fetch(self, keys: Sequence[int]) -> dict[int, FetchedRows]:
        names = [column.name for column in self.table.columns]
        cells = SQL(", ").join(
            SQL("{} AS {}").format(column.as_text, Identifier(f"cell_{at}"))
            for at, column in enumerate(self.table.columns)
        )
        by_key: dict[int, dict[str, RowCells]] = defaultdict(dict)
        digests: dict[int, list[str]] = defaultdict(list)
        for key, digest, *values in self._query("fetch", cells=cells, keys=list(keys)):
            digests[key].append(digest)
            by_key[key][digest] = {
                name: value for name, value in zip(names, values, strict=True) if value is not None
            }
        return {key: FetchedRows(digest_of(sorted(digests[key])), [*by_key[key].values()]) for key in by_key}

    def absent_among(self, keys: Sequence[int]) -> list[int]:
        return sorted(set(keys) - {row.key for row in self._query("find_keys", keys=list(keys))})

    def _query(self, query: str, **parts: Any) -> list[Any]:
        # Values go in as literals: beside parameters, a % in a column's name would be taken for one.
        key: Composable = Identifier(self.key.name)
        statement = QUERIES[query].format(
            table=Identifier(self.table.schema, self.table.name),
            key=key if self.key.is_integer else QUERIES["key_of_text"].format(column=key),
            columns=SQL(", ").join(Identifier(column.name) for column in self.table.columns),
            **parts,
        )
        return self.source.fetch(statement)


def digest_of(parts: Iterable[str]) -> str:
    return md5("".join(parts).encode(), usedforsecurity=False).hexdigest()
