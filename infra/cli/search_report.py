"""`tazzz search report`."""

from typing import Annotated

from cyclopts import Parameter, validators

from infra.cli.common import JsonFlag, open_database, print_json, print_line
from tazzz_assets.search.sessions.model import Origin
from tazzz_assets.search.sessions.report import Group, Report, report_searches

_ROW = "{:<12}{:<7}{:>9}{:>7}{:>15}{:>15}{:>15}{:>15}"


def report(
    *,
    hours: Annotated[
        int, Parameter(validator=validators.Number(gte=1, lte=876_000), help="How far back to look.")
    ] = 24 * 7,
    background: Annotated[
        bool, Parameter(negative=(), help="Report on scheduled searches, which wait behind all others.")
    ] = False,
    json: JsonFlag = False,
) -> int:
    """Compare the dispatch modes and the platforms, by the searches that have ended."""
    with open_database() as conn:
        found = report_searches(
            conn, hours, [Origin.BACKGROUND] if background else [Origin.VISITOR, Origin.OPERATOR]
        )
    if json:
        print_json(found)
    else:
        _print_report(found)
    return 0


def _print_report(found: Report) -> None:
    if not found.searches:
        print_line(f"No live search has ended in the last {found.hours:,} hours.")
        return
    print_line(f"The last {found.hours:,} hours. Times are p50 / p95, in seconds from a search's creation.")
    for groups in (found.modes, found.platforms):
        print_line("")
        print_line(
            _ROW.format(
                "platform", "mode", "searches", "failed", "wait", "first card", "first live", "all details"
            )
        )
        for group in groups:
            print_line(_ROW.format(group.platform, group.mode, group.searches, group.failed, *_times(group)))


def _times(group: Group) -> list[str]:
    spreads = (group.wait_ms, group.first_card_ms, group.first_live_card_ms, group.all_details_ms)
    return [f"{each.p50 / 1000:.2f} / {each.p95 / 1000:.2f}" if each else "-" for each in spreads]
