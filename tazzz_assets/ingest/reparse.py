"""Reading the stored source records again with today's adapters. That is no sighting of their cars."""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from resources.compression import DamagedFrame
from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_values, load_queries, storable
from resources.errors import OperatorError
from resources.files.rows import RejectedRow
from tazzz_assets.ingest import journal
from tazzz_assets.ingest.files.payloads import read_payload
from tazzz_assets.ingest.importing.options import check_platform
from tazzz_assets.ingest.journal import FAULTS_OF_ONE_CAR, SHOWN_REJECTS, FileNote, Reject
from tazzz_assets.ingest.plain_table.rows import apply_defaults
from tazzz_assets.ingest.saving.revision import Reading, pack_checksums, revise, unpack_checksums
from tazzz_assets.ingest.saving.save import write_cars
from tazzz_assets.listings import storage
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.derived import (
    lift_corrections,
    lift_derived_facts,
    lift_sheet_figures,
    restore_corrections,
)
from tazzz_assets.listings.identity import is_row_id
from tazzz_assets.listings.model import Listing, TableDefaults
from tazzz_assets.listings.payloads import unpack_payload
from tazzz_assets.listings.upkeep import tidy_after
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.vehicles.store import follow_table

QUERIES = load_queries(__file__)


class ReparseReport(Struct):
    updated: int = 0
    unchanged: int = 0
    rejected: int = 0  # It counts unreadable payloads, and cars that could not be saved.
    first_rejects: list[FileNote] = []


class _Payload(NamedTuple):
    car_id: int
    platform: str
    source_id: str
    kind: str
    file_name: str
    frame: bytes
    checksums: bytes
    defaults_json: str


class _Saved(NamedTuple):
    cars: Counter[str]
    rejects: list[Reject]


def reparse_cars(
    runner: BatchRunner, car_ids: Sequence[int] = (), platform: str | None = None
) -> ReparseReport:
    """Parses the given cars again or, without any, all. Synthetic cars are passed over."""
    check_platform(platform)
    found = set(fetch_values(runner.conn, QUERIES["existing_ids"], {"ids": _bigints(car_ids)}))
    if missing := sorted(set(car_ids) - found):
        raise OperatorError(f"There is no car {missing[0]}.")
    chosen = {"ids": list(car_ids) or None, "platforms": [platform] if platform else REGISTRY.codes}
    return _reparse(runner, "cars reparse", _id_reader(runner.conn, "next_ids", chosen))


def reparse_outdated(runner: BatchRunner) -> ReparseReport:
    """Parses the cars with a payload that an older version of its adapter read. Each is tried once."""
    return _reparse(
        runner, "cars reparse, outdated", _id_reader(runner.conn, "next_outdated_ids", _versions())
    )


def outdated_platforms(conn: Connection) -> list[str]:
    oldest = conn.execute(QUERIES["oldest_versions"], {"platforms": REGISTRY.codes})
    return [code for code, version in oldest if version is not None and version < REGISTRY.get(code).version]


def _reparse(runner: BatchRunner, source: str, next_ids: Callable[[int, int], list[int]]) -> ReparseReport:
    follow_table(runner.conn)
    import_id = journal.start_import(runner.conn, source)
    batch, report = _Batch(runner.conn, import_id), ReparseReport()
    for cars, rejects in runner.run(next_ids, batch.save, prepare=batch.read):
        tidy_after(runner.conn, cars["updated"])
        report.updated += cars["updated"]
        report.unchanged += cars["unchanged"]
        report.rejected += len(rejects)
        room = SHOWN_REJECTS - len(report.first_rejects)
        report.first_rejects += [FileNote(reject.file, reject.cause) for reject in rejects[:room]]
    journal.finish_import(runner.conn, import_id, report)
    return report


class _Batch:
    def __init__(self, conn: Connection, import_id: int) -> None:
        self._conn = conn
        self._import_id = import_id
        self._read: dict[_Payload, Listing | Reject] = {}

    def read(self, car_ids: Sequence[int]) -> None:
        """Parses the payloads before the locks, as that is slow. `save` parses what changed since."""
        self._read = {payload: _read(self._conn, payload) for payload in self._payloads(car_ids)}

    def save(self, car_ids: Sequence[int]) -> _Saved:
        storage.lock_revs(self._conn, car_ids)
        saved = self._save_or_halve(car_ids)
        self._conn.execute(QUERIES["note_versions"], {"ids": list(car_ids)} | _versions())
        journal.keep_rejects(self._conn, self._import_id, saved.rejects)
        return saved

    def _save_or_halve(self, car_ids: Sequence[int]) -> _Saved:
        try:
            with self._conn.transaction():
                return self._save(car_ids)
        except FAULTS_OF_ONE_CAR as error:
            if len(car_ids) == 1:
                cause = storable(f"it cannot be saved: {str(error).splitlines()[0]}")
                return _Saved(Counter(), [Reject(f"car {car_ids[0]}", None, cause)])
        half = len(car_ids) // 2
        first, second = self._save_or_halve(car_ids[:half]), self._save_or_halve(car_ids[half:])
        return _Saved(first.cars + second.cars, first.rejects + second.rejects)

    def _save(self, car_ids: Sequence[int]) -> _Saved:
        rows = storage.read_rows(self._conn, car_ids)
        stored, cars, rejects = {}, [], []
        checksums: dict[str, list[Any]] = {"ids": [], "kinds": [], "checksums": []}
        for car_id, payloads in groupby(self._payloads(car_ids), lambda payload: payload.car_id):
            readings, unreadable_checksums = [], frozenset[bytes]()
            for payload in payloads:
                outcome = self._read.get(payload) or _read(self._conn, payload)
                if isinstance(outcome, Reject):
                    rejects.append(outcome)
                    unreadable_checksums |= unpack_checksums(payload.checksums)
                    continue
                readings.append(Reading(outcome, unpack_checksums(payload.checksums)))
                checksums["ids"].append(car_id)
                checksums["kinds"].append(payload.kind)
                checksums["checksums"].append(pack_checksums(outcome))
            car = storage.decode_car(rows[car_id])
            stored[car.id] = copy(car)
            lift_derived_facts(car)
            lift_corrections(car)
            lift_sheet_figures(car)
            revise(car, readings, unreadable_checksums)
            restore_corrections(car)
            cars.append(car)
        self._conn.execute(QUERIES["keep_checksums"], checksums)
        return _Saved(write_cars(self._conn, cars, stored), rejects)

    def _payloads(self, car_ids: Sequence[int]) -> list[_Payload]:
        rows = self._conn.execute(QUERIES["read_payloads"], {"ids": list(car_ids)}, binary=True)
        return [_Payload(*row) for row in rows]


def _read(conn: Connection, payload: _Payload) -> Listing | Reject:
    def reject(cause: str) -> Reject:
        return Reject(f"the {payload.kind} record of car {payload.car_id}", None, storable(cause))

    try:
        raw = unpack_payload(conn, payload.frame)
    except DamagedFrame as damage:
        return reject(f"it is damaged: {damage}")
    defaults = msgspec.json.decode(payload.defaults_json, type=TableDefaults)
    outcome = read_payload(raw, payload.platform, RecordKind(payload.kind), payload.file_name, defaults)
    if isinstance(outcome, RejectedRow):
        return reject(outcome.cause)
    identity = (outcome.platform, outcome.source_id, outcome.kind.value)
    # A car keeps the id of its first row, whose price or reading may have changed since.
    source_id = outcome.source_id if is_row_id(payload.source_id) else payload.source_id
    if identity != (payload.platform, source_id, payload.kind):
        return reject(f"it now reads as another record, {'/'.join(identity)}")
    apply_defaults(outcome, defaults)
    return msgspec.structs.replace(outcome, raw=b"")


def _id_reader(conn: Connection, query: str, chosen: dict[str, Any]) -> Callable[[int, int], list[int]]:
    def next_ids(after_id: int, limit: int) -> list[int]:
        parameters = chosen | {"after_id": after_id, "limit": limit}
        return fetch_values(conn, QUERIES[query], parameters, prepare=False)

    return next_ids


def _versions() -> dict[str, list[Any]]:
    return {"platforms": REGISTRY.codes, "versions": [adapter.version for adapter in REGISTRY]}


def _bigints(numbers: Sequence[int]) -> list[int]:
    return [number for number in numbers if abs(number) < 2**63]
