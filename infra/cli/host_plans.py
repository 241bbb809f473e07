"""`tazzz host plans`. It measures, and changes no data."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import psycopg
from cyclopts import Parameter, validators

from infra.cli.common import JsonFlag, Switch, print_json, print_line, progress_line
from infra.host.plans import comparing
from infra.host.plans.measuring import MIN_RUNS, Save, take_save
from infra.host.plans.queries import Values
from resources.db.connections import connect, database_url
from resources.errors import OperatorError, UsageError
from resources.files.home import private_folder, write_private
from resources.settings import load_settings

USUAL_COSTS = (1.1, 1.5, 2.0, 4.0)


def plans(
    *,
    save: Path | None = None,
    compare: Annotated[list[Path] | None, Parameter(consume_multiple=True, negative=())] = None,
    try_costs: Switch = False,
    cost: Annotated[list[float] | None, Parameter(consume_multiple=True, negative=())] = None,
    runs: Annotated[int, Parameter(validator=validators.Number(gte=MIN_RUNS, lte=1000))] = 21,
    json: JsonFlag = False,
) -> None:
    """Save the plans and timings of the eight hottest queries, or compare saves. Changes nothing.

    Args:
        save: A new file for the save. By default one under plans/ in the home.
        compare: An earlier save to compare with now, or two saves to compare with each other.
        try_costs: Try a random_page_cost of 1.1, 1.5, 2 and 4 too.
        cost: The values of random_page_cost to try instead.
        runs: How often each query is timed.
    """
    saves = [comparing.read_save(path) for path in compare or ()]
    costs = cost or (USUAL_COSTS if try_costs else ())
    if len(saves) > 2 or (len(saves) == 2 and (save or costs)):
        raise UsageError("--compare takes one save, or two without --save, --cost and --try-costs.")
    if not all(0 < each <= 1000 for each in costs):
        raise UsageError("--cost must be above 0 and at most 1,000.")
    if len(saves) < 2:
        taken, save = _take_and_write(save, saves[0].values if saves else None, list(costs), runs)
        saves.append(taken)
    latest = saves[-1]
    report: dict[str, Any] = {
        "saved_to": save,
        "median_ms": {name: comparing.median_ms(each) for name, each in latest.queries.items()},
        "comparison": comparing.compare(saves[0].queries, latest.queries) if compare else [],
        "other_changes": comparing.other_changes(saves[0], latest),
        "trials": {
            f"{cost:g}": comparing.compare(latest.queries, each) for cost, each in latest.trials.items()
        },
        "advised_random_page_cost": comparing.best_cost(latest),
        "advice": comparing.advise(latest) if latest.trials else None,
    }
    print_json(report) if json else _print_plans(report, latest)


def _take_and_write(
    path: Path | None, values: Values | None, costs: list[float], runs: int
) -> tuple[Save, Path]:
    settings = load_settings()
    if path and (path.exists() or not path.parent.is_dir()):
        raise UsageError(f"--save needs a new file in a folder that exists, which {path} is not.")
    try:
        with connect(database_url(settings)) as conn, progress_line() as show:
            taken = take_save(conn, settings, values, costs, runs, show)
        path = path or private_folder(settings.home / "plans") / f"{taken.taken_at:%Y%m%d-%H%M%S-%f}.json"
        write_private(path, msgspec.json.format(msgspec.json.encode(taken)).decode())
    except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
        raise OperatorError("The database is not at this release. Run `tazzz db migrate`.") from None
    except OSError as error:
        raise OperatorError(f"Cannot write {path}: {error.strerror}.") from None
    return taken, path


def _print_plans(report: dict[str, Any], latest: Save) -> None:
    def print_difference(each: comparing.Difference, aside: str = "") -> None:
        plan = ", new plan" if each.has_new_plan else ""
        print_line(
            f"{each.query:<22} {each.before_ms:9.2f} -> {each.after_ms:9.2f} ms  {each.verdict}{plan}{aside}"
        )
        for line in (*(f"- {step}" for step in each.lost_steps), *(f"+ {step}" for step in each.new_steps)):
            print_line(f"    {line}")

    for name, each in () if report["comparison"] else latest.queries.items():
        note = f"first run {each.first_run_ms:.1f} ms" if each.steps else "timed out"
        print_line(f"{name:<22} {comparing.median_ms(each):9.2f} ms  ({note})")
    for change in report["comparison"]:
        print_difference(
            change, f" (first run {change.before_first_run_ms:.1f} -> {change.after_first_run_ms:.1f})"
        )
    for text in report["other_changes"]:
        print_line(f"Also changed: {text}")
    for cost, differences in report["trials"].items():
        replanned = [change for change in differences if change.has_new_plan]
        print_line(f"random_page_cost = {cost}: {len(replanned)} of {len(differences)} plans change")
        for change in replanned:
            print_difference(change)
    if report["advice"]:
        print_line(report["advice"])
    if report["saved_to"]:
        print_line(f"Saved to {report['saved_to']}")
