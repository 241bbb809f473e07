"""A copy's plan and report, and both as lines of text for the terminal and for Dagster's log."""

from collections.abc import Iterator

from msgspec import Struct, field

from tazzz_assets.ingest.journal import FileNote


class ColumnPlan(Struct):
    name: str
    type: str
    fills: str | None
    note: str


class TablePlan(Struct):
    table: str
    rows: int  # An estimate, for a large table.
    last_id: int | None
    columns: list[ColumnPlan]
    unmapped: list[str]


class CopyPlan(Struct):
    source: str  # The address, without the user and the password.
    cars: TablePlan | None
    configurations: TablePlan | None
    new_ids_after: int | None  # Where the id sequence moves to, if it moves.
    warnings: list[str]


class CopyCounts(Struct):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    rejected: int = 0


class UnreadableCells(Struct):
    """A column's values that were kept in the raw payload, since they could not be read."""

    count: int = 0
    examples: list[str] = []


class CopyReport(CopyCounts):
    """The outcome of a copy.

    `created`, `updated` and `unchanged` count cars; `rejected`, the rows of both tables.
    """

    retired: int = 0
    skipped_files: int = 0  # Always 0; every import reports it.
    is_dry_run: bool = False
    configurations: CopyCounts = field(default_factory=CopyCounts)
    unreadable: dict[str, UnreadableCells] = {}
    first_rejects: list[FileNote] = []
    not_retired: str | None = None
    plan: CopyPlan | None = None


def plan_lines(plan: CopyPlan) -> Iterator[str]:
    yield f"Source: {plan.source}, which is only read."
    if plan.configurations:
        yield from _table_lines(plan.configurations, "spec sheets, byte for byte")
    if plan.cars:
        yield from _table_lines(plan.cars, "cars, under their own ids")
    yield "What has changed at the source replaces what is here, and a car deleted there becomes removed."
    if plan.new_ids_after:
        yield f"New cars here will get ids after {plan.new_ids_after:,}."
    yield from (f"Warning: {warning}" for warning in plan.warnings)


def fault_lines(report: CopyReport) -> Iterator[str]:
    for column, unreadable in report.unreadable.items():
        yield f"Unreadable in {column}, and kept in the raw payload: {unreadable.count:,}"
        yield from (f"  {example}" for example in unreadable.examples)
    verb = "Would reject" if report.is_dry_run else "Rejected"
    yield from (f"{verb} {note.file}: {note.cause}" for note in report.first_rejects)
    if report.not_retired:
        yield f"No car was retired: {report.not_retired}."


def _table_lines(table: TablePlan, what: str) -> Iterator[str]:
    yield f"{table.table}: about {table.rows:,} {what}"
    width = max(len(column.name) for column in table.columns if column.fills)
    for column in table.columns:
        if column.fills:
            yield f"  {column.name:<{width}} -> {column.fills} ({column.type}, by {column.note})"
    unmapped = [
        each.name + (f" ({each.note})" if each.note else "") for each in table.columns if not each.fills
    ]
    if unmapped:
        yield f"  Unmapped, and kept as they are ({len(unmapped)}): {', '.join(unmapped)}"
