"""`tazzz import --from-db`."""

from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import asdict, replace

from infra.cli.common import (
    confirm,
    describe_progress,
    open_database,
    print_line,
    print_result,
    progress_line,
)
from infra.database import build_runner
from resources.db.batches import Progress
from resources.settings import load_settings
from tazzz_assets.ingest.import_options import check_platform
from tazzz_assets.operations.site_copy.copying import copy_site
from tazzz_assets.operations.site_copy.report import CopyPlan, CopyReport, fault_lines, plan_lines
from tazzz_assets.operations.site_copy.site_map import read_map


def import_site(
    url: str,
    map_file: Path | None,
    platform: str | None,
    share: float,
    *,
    dry_run: bool,
    yes: bool,
    json: bool,
) -> int:
    check_platform(platform)
    site_map = read_map(map_file)
    site_map = replace(site_map, platform=platform or site_map.platform)
    with open_database() as conn, ExitStack() as stack:
        shows = []

        def agree(plan: CopyPlan) -> None:
            for line in plan_lines(plan):
                print_line(line, is_aside=json)
            confirm("Copy them?", yes=yes or dry_run)
            shows.append(stack.enter_context(progress_line()))  # Any earlier, it would hide the question.

        def show(progress: Progress) -> None:
            shows[0](describe_progress(progress, "rows of the table"))

        runner = build_runner(conn, load_settings(), show)
        report = copy_site(runner, url, site_map, max_retired_share=share, is_dry_run=dry_run, on_plan=agree)
    _print_report(report, json=json)
    return int(bool(report.rejected or report.not_retired))


def _print_report(report: CopyReport, *, json: bool) -> None:
    for line in fault_lines(report):
        print_line(line, is_aside=True)
    counts = {
        name: getattr(report, name) for name in ("created", "updated", "unchanged", "retired", "rejected")
    }
    counts |= {f"sheets_{name}": count for name, count in asdict(report.configurations).items()}
    print_result(report if json else counts, json=json)
    if report.is_dry_run:
        print_line("A dry run: nothing was written.", is_aside=True)
    elif report.rejected:
        print_line("`tazzz cars rejects` lists what was rejected.", is_aside=True)
