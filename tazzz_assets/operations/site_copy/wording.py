"""A plan and a report as lines of text, for the terminal and for Dagster's log."""

from collections.abc import Iterator

from tazzz_assets.operations.site_copy.report import CopyReport, Plan, TablePlan


def plan_lines(plan: Plan) -> Iterator[str]:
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
