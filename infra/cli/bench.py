"""`tazzz bench`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from infra.benchmarks.configs import sheet_diet
from infra.benchmarks.faults import faults, freshness
from infra.benchmarks.loading import first_card, import_rate
from infra.benchmarks.power import power_estimates
from infra.benchmarks.reading import page_latency
from infra.benchmarks.scratch import scratch_home
from infra.benchmarks.workload import SHEET_ROWS, Workload
from infra.cli.common import JsonFlag, print_json, print_result, progress_line
from resources.errors import UsageError
from resources.settings import load_settings

BENCHMARKS = {
    "first-card": first_card,
    "import": import_rate,
    "page": page_latency,
    "freshness": freshness,
    "faults": faults,
    "power": power_estimates,
    "configs": sheet_diet,
}
# These take many minutes and gigabytes, so they run only when named.
LONG_BENCHMARKS = {"configs"}


def bench(
    *names: Annotated[str, Parameter(name="NAME")],
    cars: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 20_000,
    listings: Annotated[Path | None, Parameter(validator=validators.Path(exists=True))] = None,
    rows: Annotated[int, Parameter(validator=validators.Number(gte=1))] = SHEET_ROWS,
    sheets: Annotated[Path | None, Parameter(validator=validators.Path(exists=True, file_okay=False))] = None,
    json: JsonFlag = False,
) -> int:
    """Run benchmarks, each on a scratch home that is deleted afterwards.

    Parameters
    ----------
    names
        first-card, import, page, freshness, faults, power, configs. All but configs if none is named.
    cars
        How many cars to generate.
    listings
        A file or folder to use in place of generated cars.
    rows
        How many spec sheets `configs` slims.
    sheets
        A folder of DongCheDi series files for `configs`, in place of generated sheets.
    """
    if unknown := [name for name in names if name not in BENCHMARKS]:
        raise UsageError(f"There is no benchmark {unknown[0]!r}; use {', '.join(BENCHMARKS)}.")
    results = {}
    for name in names or [each for each in BENCHMARKS if each not in LONG_BENCHMARKS]:
        with progress_line() as show, scratch_home(load_settings()) as scratch:
            show(f"Measuring {name}")
            results[name] = BENCHMARKS[name](scratch, Workload(cars, listings, rows, sheets))
        if not json:
            print(f"== {name}")
            print_result(results[name], json=False)
    if json:
        print_json(results)
    return int(any(each.get("wrong_replies") or each.get("lost_changes") for each in results.values()))
