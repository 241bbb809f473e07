"""One pass over a table of the site: compare digests, read the rows that changed, and save them.

A row's digest commits with the row, so a pass needs no checkpoint. After an interruption the next one
skips what was copied, and still sees what has changed there since.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, TypeVar
from uuid import UUID

import msgspec

from resources.db.batches import BatchRunner, chunks
from resources.db.queries import storable
from resources.files.disk import MB
from tazzz_assets.ingest import journal
from tazzz_assets.ingest.journal import FAULTS_OF_ONE_CAR, Reject
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.operations.site_copy.source import (
    FetchedRows,
    KeyedTable,
    RowCells,
    RowDigest,
    TableSurvey,
    UnreadableRows,
    digest_of,
)

MAX_ROW_BYTES = 64 * MB
KEPT_REJECT_BYTES = 100_000

Item = TypeVar("Item")


class ReadRow(NamedTuple, Generic[Item]):
    key: int
    digest: UUID
    item: Item


@dataclass
class CopiedBatch:
    counts: Counter[str] = field(default_factory=Counter)
    rejects: dict[int, str] = field(default_factory=dict)  # The cause, by key.
    unreadable: dict[int, dict[str, str]] = field(default_factory=dict)  # By key and column.

    def __add__(self, other: "CopiedBatch") -> "CopiedBatch":
        return CopiedBatch(
            self.counts + other.counts, self.rejects | other.rejects, self.unreadable | other.unreadable
        )


class RowStore(Protocol[Item]):
    def known_digests(self, keys: Sequence[int]) -> dict[int, UUID]: ...

    def read(self, key: int, rows: Sequence[RowCells]) -> Item: ...

    def save(self, rows: Sequence[ReadRow[Item]]) -> CopiedBatch: ...


class Walk(Generic[Item]):
    def __init__(
        self,
        runner: BatchRunner,
        table: KeyedTable,
        store: RowStore[Item],
        reading: str,
        import_id: int | None,
    ) -> None:
        """Takes as `reading` a digest of how rows are read, so that another map has them all read again."""
        self._runner = runner
        self._table = table
        self._store = store
        self._reading = reading
        self._import_id = import_id
        self._scanned: list[RowDigest] = []
        self._fetched: dict[int, FetchedRows] = {}
        self._rows: list[ReadRow[Item]] = []
        self._unsaved = CopiedBatch()

    def run(self, survey: TableSurvey) -> Iterator[CopiedBatch]:
        first, last = survey.first_key, survey.last_key
        if first is not None and last is not None:
            yield from self._runner.run(
                lambda after, limit: self._scan(after, last, limit),
                self._save,
                prepare=self._read,
                after_id=first - 1,
            )

    def name_of(self, key: int) -> str:
        return f"{self._table.table.name}, {self._table.key.name} {key}"

    def _scan(self, after: int, last: int, limit: int) -> list[int]:
        self._fetched, self._rows = {}, []
        self._scanned = next(chunks(self._table.scan(after, last, limit), lambda row: row.size_bytes), [])
        return [row.key for row in self._scanned]

    def _read(self, keys: Sequence[int]) -> None:
        known = self._store.known_digests(keys)
        changed = [row for row in self._scanned if known.get(row.key) != self._digest(row.digest)]
        self._unsaved = CopiedBatch(Counter(unchanged=len(keys) - len(changed)))
        rejects = self._unsaved.rejects
        rejects |= {row.key: "it is larger than 64 MB" for row in changed if row.size_bytes > MAX_ROW_BYTES}
        self._fetched = self._fetch([row.key for row in changed if row.key not in rejects])
        for key, (digest, rows) in sorted(self._fetched.items()):
            try:
                self._rows.append(ReadRow(key, self._digest(digest), self._store.read(key, rows)))
            except BadListing as error:
                rejects[key] = str(error)

    def _fetch(self, keys: Sequence[int]) -> dict[int, FetchedRows]:
        try:
            return self._table.fetch(keys) if keys else {}
        except UnreadableRows as error:
            if len(keys) == 1:
                self._unsaved.rejects[keys[0]] = str(error)
                return {}
        return self._fetch(keys[: len(keys) // 2]) | self._fetch(keys[len(keys) // 2 :])

    def _save(self, keys: Sequence[int]) -> CopiedBatch:
        outcome = self._unsaved + self._save_or_halve(self._rows)
        if self._import_id is not None:
            rejects = [
                Reject(self.name_of(key), None, storable(cause), self._raw(key))
                for key, cause in outcome.rejects.items()
            ]
            journal.keep_rejects(self._runner.conn, self._import_id, rejects)
        return outcome

    def _save_or_halve(self, rows: Sequence[ReadRow[Item]]) -> CopiedBatch:
        try:
            with self._runner.conn.transaction():
                return self._store.save(rows) if rows else CopiedBatch()
        except FAULTS_OF_ONE_CAR as error:
            if len(rows) == 1:
                return CopiedBatch(rejects={rows[0].key: f"it cannot be saved: {str(error).splitlines()[0]}"})
        return self._save_or_halve(rows[: len(rows) // 2]) + self._save_or_halve(rows[len(rows) // 2 :])

    def _digest(self, row_digest: str) -> UUID:
        return UUID(digest_of([row_digest, self._reading]))

    def _raw(self, key: int) -> bytes:
        rows = self._fetched[key].rows if key in self._fetched else []
        return b"\n".join(map(msgspec.json.encode, rows))[:KEPT_REJECT_BYTES]
