"""Copying an existing site: its spec sheets, then its cars, then retiring the cars that it has deleted."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from resources.db.batches import MAX_BATCH_ROWS, BatchRunner, chunks, commit_batch
from resources.db.connections import Connection
from resources.db.queries import fetch_values, load_queries, storable
from tazzz_assets.configurations.storage.rows import BATCH_SHEETS
from tazzz_assets.ingest import journal
from tazzz_assets.ingest.importing.retirement import NotComplete
from tazzz_assets.ingest.journal import SHOWN_REJECTS, FileNote, Reject
from tazzz_assets.ingest.saving.save import set_status
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.storage import refresh_statistics
from tazzz_assets.operations.locks import session_lock
from tazzz_assets.operations.site_copy.car_store import CarStore
from tazzz_assets.operations.site_copy.planning import MappedTable, move_sequence, plan_copy
from tazzz_assets.operations.site_copy.report import CopyCounts, CopyPlan, CopyReport, UnreadableCells
from tazzz_assets.operations.site_copy.sheet_store import SheetStore
from tazzz_assets.operations.site_copy.site_map import SiteMap
from tazzz_assets.operations.site_copy.source import KeyedTable, open_source
from tazzz_assets.operations.site_copy.walk import RowStore, Walk

QUERIES = load_queries(__file__)

SHOWN_EXAMPLES = 3
_UNDER_WAY = "Another copy into this database is under way; wait for it to end."


def _retire_deleted(runner: BatchRunner, table: KeyedTable, max_share: float, *, is_dry_run: bool) -> int:
    conn, deleted, copied_count, last_id = runner.conn, [], 0, 0
    while ids := fetch_values(
        conn, QUERIES["next_copied_ids"], {"after_id": last_id, "limit": MAX_BATCH_ROWS}
    ):
        deleted += table.absent_among(ids)
        copied_count, last_id = copied_count + len(ids), ids[-1]
    if len(deleted) > max_share * copied_count:
        raise NotComplete(
            f"{len(deleted):,} of the {copied_count:,} copied cars are no longer at the source, which is "
            f"over {max_share:.0%}; if that is right, pass a higher --max-retired-share"
        )
    if is_dry_run:
        return sum(len(_active_among(conn, ids)) for ids in chunks(deleted))
    return sum(commit_batch(conn, partial(_retire, conn, ids)) for ids in chunks(deleted))


def _retire(conn: Connection, car_ids: Sequence[int]) -> int:
    retired = set_status(conn, _active_among(conn, car_ids), Status.REMOVED)
    conn.execute(QUERIES["note_deleted"], {"ids": list(car_ids)})
    return len(retired)


def _active_among(conn: Connection, car_ids: Sequence[int]) -> list[int]:
    return fetch_values(conn, QUERIES["active_among"], {"ids": list(car_ids)})


def copy_site(
    runner: BatchRunner,
    url: str,
    site_map: SiteMap,
    *,
    max_retired_share: float,
    is_dry_run: bool = False,
    on_plan: Callable[[CopyPlan], None] = lambda plan: None,
) -> CopyReport:
    """Copies the site. `on_plan` is called before the first write, and may raise to prevent it."""
    conn = runner.conn
    # Another copy could write an older reading of a row over a newer one.
    lock = nullcontext() if is_dry_run else session_lock(conn, QUERIES, _UNDER_WAY)
    with open_source(url, site_map.zone.key) as source, lock:
        plan, cars, sheets = plan_copy(conn, source, site_map)
        on_plan(plan)
        if plan.new_ids_after and not is_dry_run:
            move_sequence(conn, plan.new_ids_after)
        import_id = None if is_dry_run else journal.start_import(conn, f"database {plan.source}")
        report = CopyReport(is_dry_run=is_dry_run, plan=plan)
        if sheets:
            slowly = replace(runner.throttle, batch_rows=min(runner.throttle.batch_rows, BATCH_SHEETS))
            store = SheetStore(conn, sheets[1], is_dry_run=is_dry_run)
            _copy(
                replace(runner, throttle=slowly), sheets[0], store, import_id, report.configurations, report
            )
            report.rejected += report.configurations.rejected
        if cars:
            _copy(runner, cars[0], CarStore(conn, cars[1], is_dry_run=is_dry_run), import_id, report, report)
            try:
                report.retired = _retire_deleted(
                    runner, cars[0].table, max_retired_share, is_dry_run=is_dry_run
                )
            except NotComplete as reason:
                report.not_retired = str(reason)
        if import_id is not None:
            journal.finish_import(conn, import_id, msgspec.structs.replace(report, plan=None))
            refresh_statistics(conn, report.created + report.updated + report.retired)
        return report


def _copy(
    runner: BatchRunner,
    mapped: MappedTable,
    store: RowStore[Any],
    import_id: int | None,
    counts: CopyCounts,
    report: CopyReport,
) -> None:
    if keyless := mapped.survey.keyless_rows:
        name, cause = (
            mapped.table.table.name,
            f"{keyless:,} rows have no whole number as {mapped.table.key.name}",
        )
        counts.rejected += keyless
        report.first_rejects.append(FileNote(name, cause))
        if import_id is not None:
            journal.keep_rejects(runner.conn, import_id, [Reject(name, None, cause)])
    walk, room = Walk(runner, mapped.table, store, mapped.reading, import_id), SHOWN_REJECTS
    for outcome in walk.run(mapped.survey):
        counts.created += outcome.counts["created"]
        counts.updated += outcome.counts["updated"]
        counts.unchanged += outcome.counts["unchanged"]
        counts.rejected += len(outcome.rejects)
        shown = sorted(outcome.rejects.items())[:room]
        report.first_rejects += [FileNote(walk.name_of(key), storable(cause)) for key, cause in shown]
        room -= len(shown)
        for key, causes in outcome.unreadable.items():
            for column, cause in causes.items():
                _note(report.unreadable.setdefault(column, UnreadableCells()), key, storable(cause))


def _note(unreadable: UnreadableCells, car_id: int, cause: str) -> None:
    unreadable.count += 1
    is_new = not any(example.endswith(cause) for example in unreadable.examples)
    if is_new and len(unreadable.examples) < SHOWN_EXAMPLES:
        unreadable.examples.append(f"car {car_id}: {cause}")
