"""The commands of `tazzz search`: saved searches, the preflight and the report."""

import re
import shlex
from datetime import UTC
from typing import Annotated

from cyclopts import Parameter

from infra.cli.common import (
    JsonFlag,
    NeedlessYes,
    YesFlag,
    between,
    confirm,
    open_database,
    print_aside,
    print_json,
    print_line,
    print_result,
    progress_line,
)
from infra.cli.export import Filters, given_filter
from infra.dagster.search_worker.waiting import wait_for_search
from infra.processes.preflight import MAX_SEARCHES, check_this_machine
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.search.sessions.history import ReportRow, SearchReport, report_searches
from tazzz_assets.search.sessions.model import Origin, PlatformState, SearchStatus
from tazzz_assets.search.upkeep import saved

UNIT_MINUTES = {"d": 24 * 60, "h": 60, "m": 1}
_ROW = "{:<12}{:<7}{:>9}{:>7}{:>15}{:>15}{:>15}{:>15}"

SavedName = Annotated[str, Parameter(help="The name of a saved search.")]
Searches = Annotated[int, between(1, MAX_SEARCHES, name="N", help="How many searches at once.")]


def save(
    name: str,
    /,
    *,
    filters: Annotated[Filters | None, Parameter(name="*")] = None,
    every: str = "6h",
    max_results: int | None = None,
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> None:
    """Save a search to run on a schedule.

    It takes the filters of GET /cars. Without --platform it asks every platform that is on.

    Parameters
    ----------
    name
        The name of the search; one of the same name is replaced.
    every
        How often it runs, as 30m, 6h or 1d.
    max_results
        The most cars that a run takes, in place of TAZZZ_SEARCH_MAX_RESULTS.
    """
    wanted = given_filter(filters)
    every_minutes = _minutes(every)
    saved.check_search(name, wanted, every_minutes, max_results)
    with open_database() as conn:
        if any(each.name == name for each in saved.list_saved(conn)):
            confirm(f"Replace the saved search {name!r}?", yes=yes)
        search = saved.save_search(conn, name, wanted, every_minutes, max_results)
        if not saved.can_be_asked(conn, load_settings(), search):
            print_aside("It waits until one of its platforms is on; see `tazzz platforms list`.")
    print_json(search) if json else _print_search(search)


def list_searches(*, json: JsonFlag = False) -> None:
    """List the saved searches, how each last went, and when it is due."""
    with open_database() as conn:
        searches = saved.list_saved(conn)
    if json:
        print_json({"searches": searches})
        return
    for search in searches:
        _print_search(search)
    if not searches:
        print_line("No search is saved; see `tazzz search save --help`.")


def remove(name: SavedName, /, *, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Remove a saved search, and keep the cars that it found."""
    with open_database() as conn:
        saved.remove_saved(conn, name)
    print_result({"removed": name}, json=json)


def run(name: SavedName, /, *, yes: NeedlessYes = False, json: JsonFlag = False) -> int:
    """Run a saved search now, and wait for its end."""
    with open_database() as conn, progress_line() as show:
        with conn.transaction():
            session_id = saved.start_saved(conn, load_settings(), name)
        session = wait_for_search(conn, session_id, show)
    platforms = [each.as_event() for each in session.progress.values()]
    found_count = sum(each.found_count for each in platforms)
    result = {"name": name, "status": session.status, "reason": session.reason, "found": found_count}
    print_result(result | {"platforms": platforms}, json=json)
    troubled = [each for each in platforms if each.state not in (PlatformState.DONE, PlatformState.OFF)]
    for each in troubled:
        print_aside(f"{each.platform}: {each.state}. {each.reason or ''}")
    return int(session.status is not SearchStatus.DONE or bool(troubled))


def _minutes(text: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,9}) ?([dhm])", text.strip().lower())):
        raise UsageError(f"--every takes a number and a unit, as 30m, 6h or 1d, not {text[:50]!r}.")
    return int(match[1]) * UNIT_MINUTES[match[2]]


def _as_typed(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _print_search(search: saved.SavedSearch) -> None:
    unit = next(unit for unit, minutes in UNIT_MINUTES.items() if search.every_minutes % minutes == 0)
    every = f"{search.every_minutes // UNIT_MINUTES[unit]}{unit}"
    words = [search.name]
    for name, value in {**search.filters, "every": every, "max_results": search.max_results}.items():
        if value is not None:
            words += [
                f"--{name.replace('_', '-')}",
                ",".join(map(_as_typed, value if isinstance(value, list) else [value])),
            ]
    print_line(shlex.join(words))
    due = "now" if search.is_due else f"at {search.due_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    last = (
        f"; the last run: {search.last_status}, {search.last_found_count or 0:,} cars"
        if search.last_status
        else ""
    )
    print_line(f"  due {due}{last}. {search.last_reason or ''}".rstrip())


def preflight(searches: Searches, /, *, json: JsonFlag = False) -> int:
    """Check that the proxies, memory and connections can carry N searches at once."""
    settings = load_settings()
    with open_database() as conn, progress_line() as show:
        show("Checking")
        verdict = check_this_machine(conn, settings, searches)
    if json:
        print_json(verdict)
    else:
        for check in verdict.checks:
            print_line(f"{check.name:<12} {'ok' if check.is_ok else 'SHORT':<6} {check.detail}")
        for note in verdict.notes:
            print_line(note)
        print_line(f"This machine {'can' if verdict.is_ok else 'cannot'} carry {searches:,} at once.")
    return int(not verdict.is_ok)


def report(
    *,
    hours: Annotated[int, between(1, 876_000, help="How far back to look.")] = 24 * 7,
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


def _print_report(found: SearchReport) -> None:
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


def _times(group: ReportRow) -> list[str]:
    spreads = (group.wait_ms, group.first_card_ms, group.first_live_card_ms, group.all_details_ms)
    return [f"{each.p50 / 1000:.2f} / {each.p95 / 1000:.2f}" if each else "-" for each in spreads]
