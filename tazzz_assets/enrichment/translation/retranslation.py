"""Bringing the stored cars in line with a glossary that an import or a release has changed."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import NamedTuple
from uuid import UUID

from resources.db.batches import BatchRunner, commit_batch
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from resources.logs import get_logger
from tazzz_assets.enrichment.glossary.store import (
    claim_version,
    shipped_release,
    unpack_release,
    with_imports,
)
from tazzz_assets.enrichment.glossary.vocabulary import Glossary, shipped_glossary
from tazzz_assets.enrichment.translation.cars import derive_terms
from tazzz_assets.enrichment.translation.terms import canonical_trim
from tazzz_assets.enrichment.translation.untranslated import (
    TERM_COLUMNS,
    as_typed,
    foreign_columns,
    write_back,
)
from tazzz_assets.listings.derived import apply_corrections
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.storage import decode_cars, lock_revs, next_car_ids, update_cars

_DERIVED = (*TERM_COLUMNS, "body_class", "corrections")
_WRITTEN_COLUMNS = (*_DERIVED, "untranslated_terms")

QUERIES = load_queries(__file__)
# The kind of run, and of the command's lease.
GLOSSARY_KIND = "glossary"


def _retranslated(car: Car, glossaries: Sequence[Glossary]) -> Car:
    """Returns a copy with the last glossary's results, in only the columns where the glossaries disagree."""
    results = [_derived(car, glossary) for glossary in glossaries]
    typed = as_typed(car, _notes(car).difference(*map(_notes, results)))
    if typed_columns := foreign_columns(typed):
        results = [_with_typed(typed, typed_columns, glossary) for glossary in glossaries]
    *earlier, latest = results
    after = copy(car)
    if all(result == latest for result in earlier):
        return after
    for column in _DERIVED:
        if any(getattr(result, column) != getattr(latest, column) for result in earlier):
            setattr(after, column, getattr(latest, column))
    if any(_notes(result) != _notes(latest) for result in earlier):
        notes = _notes(car).difference(*map(_notes, earlier)) | _notes(latest)
        after.untranslated_terms = sorted(notes) or None
    apply_corrections(after)
    return after


def _derived(car: Car, glossary: Glossary) -> Car:
    result = copy(car)
    derive_terms(result, glossary)
    return result


def _with_typed(typed: Car, columns: Sequence[str], glossary: Glossary) -> Car:
    """Derives the terms, with foreign script that was typed into a column as that column's source."""
    result, written = _derived(typed, glossary), copy(typed)
    written.untranslated_terms = result.untranslated_terms
    write_back(written, glossary)
    for column in (*columns, "untranslated_terms"):
        setattr(result, column, getattr(written, column))
    if "trim_ru" in columns:
        result.trim_canonical = canonical_trim(glossary, result.trim_ru)
    return result


def _notes(car: Car) -> set[str]:
    return set(car.untranslated_terms or ())


class _Superseded(Exception):
    """Raised when another import has come, so that what this pass would write may be old already."""


class _GlossaryChange(NamedTuple):
    applied_version: int
    version: int
    stamp: UUID
    releases: dict[int, bytes]  # The other releases' files, by id.


def is_retranslation_due(conn: Connection) -> bool:
    return bool(fetch_value(conn, QUERIES["is_due"], {"digest": shipped_release().digest}))


def retranslate_cars(runner: BatchRunner) -> int:
    """Applies every pending change of the glossary, and resumes if interrupted. Counts the changed cars."""
    conn = runner.conn
    changed = 0
    while is_retranslation_due(conn):
        change = commit_batch(conn, lambda: _begin(conn))
        batch = _RetranslationBatch(conn, change)
        with suppress(_Superseded):
            for count in runner.run(
                partial(next_car_ids, conn),
                batch.write,
                prepare=batch.compute,
                checkpoint=f"glossary {change.stamp} {shipped_release().digest} {sorted(change.releases)}",
            ):
                changed += count
            conn.execute(QUERIES["finish"], {"version": change.version, "release_ids": list(change.releases)})
            break
    return changed


def _begin(conn: Connection) -> _GlossaryChange:
    conn.execute(QUERIES["wait_for_writers"])
    applied_version = fetch_value(conn, QUERIES["applied_version"])
    releases = fetch_rows(conn, QUERIES["retire_releases"], {"digest": shipped_release().digest})
    return _GlossaryChange(
        applied_version, *claim_version(conn), {row.id: row.files_zstd for row in releases}
    )


def _glossaries(conn: Connection, change: _GlossaryChange) -> list[Glossary]:
    """Returns each glossary that a stored car may come from. The last is the one in force."""
    releases = [*map(unpack_release, set(change.releases.values())), shipped_glossary()]
    versions = range(change.applied_version, change.version + 1)
    return [with_imports(conn, release, version) for release in releases for version in versions]


class _RetranslationBatch:
    """A batch that is computed without locks, and again under its lock for a car that changed meanwhile."""

    def __init__(self, conn: Connection, change: _GlossaryChange) -> None:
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
        return len(update_cars(self._conn, standing + self._retranslate(sorted(moved)), _WRITTEN_COLUMNS))

    def _retranslate(self, car_ids: Sequence[int]) -> list[Car]:
        changed = []
        for car in decode_cars(self._conn, car_ids):
            try:
                if (after := _retranslated(car, self._glossaries)) != car:
                    changed.append(after)
            except Exception:  # One odd row must not keep the glossary from all the others.
                get_logger().exception("retranslation_failed", car_id=car.id)
        return changed
