"""Bringing the stored cars in line with a glossary that an import or a release has changed."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import NamedTuple
from uuid import UUID

from resources.db.batches import BatchRunner, commit_batch
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.logs import get_logger
from tazzz_assets.enrichment.differences import COLUMNS, retranslated
from tazzz_assets.enrichment.glossary import Glossary, shipped_glossary
from tazzz_assets.enrichment.glossary.releases import shipped_release, unpack_release
from tazzz_assets.enrichment.operator_glossary import claim_version, read_entries
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.storage import decode_cars, lock_revs, next_car_ids, update_cars

QUERIES = load_queries(__file__)
# The kind of run, and of the command's lease.
GLOSSARY_KIND = "glossary"


class _Superseded(Exception):
    """Another import has come, so what this pass would write may be old already."""


class _Change(NamedTuple):
    applied_version: int
    version: int
    stamp: UUID
    releases: dict[int, bytes]  # The other releases' files, by id.


def is_retranslation_due(conn: Connection) -> bool:
    return conn.execute(QUERIES["is_due"], {"digest": shipped_release().digest}).fetchone() == (True,)


def retranslate_cars(runner: BatchRunner) -> int:
    """Finishes whatever is owed, from where it was interrupted. Returns how many cars it changed."""
    conn = runner.conn
    changed = 0
    while is_retranslation_due(conn):
        change = commit_batch(conn, lambda: _begin(conn))
        batch = _Batch(conn, change)
        with suppress(_Superseded):
            for count in runner.run(
                lambda after_id, limit: next_car_ids(conn, after_id, limit),
                batch.write,
                prepare=batch.compute,
                checkpoint=f"glossary {change.stamp} {shipped_release().digest} {sorted(change.releases)}",
            ):
                changed += count
            conn.execute(QUERIES["finish"], {"version": change.version, "release_ids": list(change.releases)})
            break
    return changed


def _begin(conn: Connection) -> _Change:
    conn.execute(QUERIES["wait_for_writers"])
    ((applied_version,),) = conn.execute(QUERIES["applied_version"]).fetchall()
    releases = conn.execute(QUERIES["retire_releases"], {"digest": shipped_release().digest}).fetchall()
    return _Change(applied_version, *claim_version(conn), dict(releases))


def _glossaries(conn: Connection, change: _Change) -> list[Glossary]:
    """Each one that a stored car may come from. The last is the one in force."""
    releases = [*map(unpack_release, set(change.releases.values())), shipped_glossary()]
    layers = [read_entries(conn, version) for version in range(change.applied_version, change.version + 1)]
    return [release.with_entries(entries) for release in releases for entries in layers]


class _Batch:
    """Computes without locks, and again under its lock for a car that has moved meanwhile."""

    def __init__(self, conn: Connection, change: _Change) -> None:
        self._conn = conn
        self._stamp = change.stamp
        self._glossaries = _glossaries(conn, change)
        self._changed: list[Car] = []

    def compute(self, car_ids: Sequence[int]) -> None:
        self._changed = self._retranslate(car_ids)

    def write(self, car_ids: Sequence[int]) -> int:
        if claim_version(self._conn)[1] != self._stamp:
            raise _Superseded
        revs = lock_revs(self._conn, [car.id for car in self._changed])
        standing = [copy(car) for car in self._changed if revs.get(car.id) == car.rev]
        moved = revs.keys() - {car.id for car in standing}
        return len(update_cars(self._conn, standing + self._retranslate(sorted(moved)), COLUMNS))

    def _retranslate(self, car_ids: Sequence[int]) -> list[Car]:
        changed = []
        for car in decode_cars(self._conn, car_ids):
            try:
                if (after := retranslated(car, self._glossaries)) != car:
                    changed.append(after)
            except Exception:  # One odd row must not keep the glossary from all the others.
                get_logger().exception("retranslation_failed", car_id=car.id)
        return changed
