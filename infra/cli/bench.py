"""`tazzz bench`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from infra.benchmarks.configs import sheet_diet
from infra.benchmarks.faults import faults, freshness
from infra.benchmarks.loading import first_card, import_rate
from infra.benchmarks.move import move_under_load
from infra.benchmarks.news import POST_COUNT, news_queue
from infra.benchmarks.news_accuracy import news_accuracy
from infra.benchmarks.power import power_estimates
from infra.benchmarks.reading import page_latency
from infra.benchmarks.scratch import Scratch, scratch_home
from infra.benchmarks.search import MAX_SEARCHES, live_search
from infra.benchmarks.workload import SEARCH_COUNTS, SHEET_ROWS, Figures, Workload
from infra.cli.common import JsonFlag, print_json, print_result, progress_line
from resources.errors import UsageError
from resources.settings import load_settings


def _news_accuracy(_: Scratch, workload: Workload) -> Figures:
    assert workload.feeds is not None
    return news_accuracy(workload.feeds)


BENCHMARKS: dict[str, Callable[[Scratch, Workload], Figures]] = {
    "first-card": first_card,
    "import": import_rate,
    "page": page_latency,
    "freshness": freshness,
    "faults": faults,
    "power": power_estimates,
    "configs": sheet_diet,
    "search": live_search,
    "news": lambda scratch, workload: news_queue(scratch, workload.posts),
    "news-accuracy": _news_accuracy,
    "move": move_under_load,
}
# These take many minutes and gigabytes, or need a folder, so they run only when named.
LONG_BENCHMARKS = {"configs", "search", "news", "news-accuracy", "move"}
# Figures that must be zero, also as the end of a longer name.
FAULTS = (
    *("wrong_replies", "lost_changes", "lost_posts", "posts_finished_twice"),
    *("lost_cars", "doubled_cars"),
)


def bench(
    *names: Annotated[str, Parameter(name="NAME")],
    cars: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 20_000,
    listings: Annotated[Path | None, Parameter(validator=validators.Path(exists=True))] = None,
    rows: Annotated[int, Parameter(validator=validators.Number(gte=1))] = SHEET_ROWS,
    sheets: Annotated[Path | None, Parameter(validator=validators.Path(exists=True, file_okay=False))] = None,
    searches: Annotated[
        list[int] | None,
        Parameter(validator=validators.Number(gte=1, lte=MAX_SEARCHES), negative=()),
    ] = None,
    posts: Annotated[int, Parameter(validator=validators.Number(gte=1))] = POST_COUNT,
    feeds: Annotated[Path | None, Parameter(validator=validators.Path(exists=True, file_okay=False))] = None,
    json: JsonFlag = False,
) -> int:
    """Run benchmarks, each on a scratch home that is deleted afterwards.

    Parameters
    ----------
    names
        first-card, import, page, freshness, faults, power: all of these if none is named. Only by name:
        configs, search, news, news-accuracy, move.
    cars
        How many cars to generate.
    listings
        A file or folder to use in place of generated cars.
    rows
        How many spec sheets `configs` slims.
    sheets
        A folder of DongCheDi series files for `configs`, in place of generated sheets.
    searches
        How many at once `search` starts. Repeat it for several bursts; 12 and 50 unless given.
    posts
        How many posts `news` queues.
    feeds
        The folder of the sample feeds, for `news-accuracy`.
    """
    if unknown := [name for name in names if name not in BENCHMARKS]:
        raise UsageError(f"There is no benchmark {unknown[0]!r}; use {', '.join(BENCHMARKS)}.")
    if "news-accuracy" in names and feeds is None:
        raise UsageError("news-accuracy needs --feeds, the folder of the sample feeds.")
    workload = Workload(cars, listings, rows, sheets, sorted(set(searches or SEARCH_COUNTS)), posts, feeds)
    results = {}
    for name in names or [each for each in BENCHMARKS if each not in LONG_BENCHMARKS]:
        with progress_line() as show, scratch_home(load_settings()) as scratch:
            show(f"Measuring {name}")
            results[name] = BENCHMARKS[name](scratch, workload)
        if not json:
            print(f"== {name}")
            print_result(results[name], json=False)
    if json:
        print_json(results)
    return int(any(each[name] for each in results.values() for name in each if name.endswith(FAULTS)))
