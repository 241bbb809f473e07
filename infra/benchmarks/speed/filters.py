"""Every filter under every sort, with common, rare and absent values; and page 1,000 beside page 1."""

import math
import random
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from psycopg.sql import SQL, Identifier

from infra.benchmarks.speed.paths import page_path
from infra.benchmarks.speed.site import Site
from infra.benchmarks.speed.wrk import Reply, run_closed
from infra.benchmarks.workload import SEED, Figures, percentile
from resources.database import Connection
from resources.queries import load_queries
from tazzz_assets.catalog.cursors import Position, encode_cursor
from tazzz_assets.catalog.filters import RANGES
from tazzz_assets.catalog.query import PageQuery
from tazzz_assets.catalog.sorts import ORDERS, Sort
from tazzz_assets.listings.codes import BodyClass, Fuel
from tazzz_assets.listings.platforms.registry import REGISTRY

QUERIES = load_queries(__file__)
PASSES, DEEP_PASSES = 3, 25
MAX_SECONDS = 100
DEEP_PAGE = 1000
SHOWN_CASES = 12
REQUIRED_MS, GOAL_MS = 50, 10
_ABSENT = "nosuchname"
_OFFERED: dict[str, Sequence[str]] = {
    "platform": REGISTRY.codes,
    "fuel": list(Fuel),
    "body_class": list(BodyClass),
    "make": [_ABSENT],
    "model": [_ABSENT],
}


def filters(site: Site) -> Figures:
    with site.connect() as conn:
        cases = [page_path({**each, "sort": sort}) for each in filter_cases(conn) for sort in Sort]
        depth, deep = _deep_pages(conn)
    cases = list(dict.fromkeys(cases))
    random.Random(SEED).shuffle(cases)
    first = [page_path({"sort": sort}) for sort in Sort]
    passes, deep_passes = (1, 2) if site.workload.is_brief else (PASSES, DEEP_PASSES)
    site.warm()
    with site.serving() as api:
        run_closed(api.port, first + deep, site.seconds(1))
        paging = _median_ms(run_closed(api.port, (first + deep) * deep_passes, MAX_SECONDS, repeats=False))
        measured = _median_ms(run_closed(api.port, cases * passes, MAX_SECONDS, repeats=False))
    # A case that the time did not reach is a miss.
    by_case = {path: measured.get(path, math.inf) for path in cases}
    worst = sorted(measured, key=measured.__getitem__, reverse=True)[:SHOWN_CASES]
    first_ms, deep_ms = (statistics.mean(paging.get(path, math.inf) for path in own) for own in (first, deep))
    timings = list(by_case.values())
    return {
        "cases": len(cases),
        "unreached_cases": len(cases) - len(measured),
        "p50_ms": percentile(timings, 0.5),
        "p95_ms": percentile(timings, 0.95),
        "worst_ms": percentile(timings, 1),
        **{f"cases_over_{ms}_ms": sum(each > ms for each in timings) for ms in (GOAL_MS, REQUIRED_MS)},
        "deep_page": depth,
        "first_page_ms": round(first_ms, 2),
        "deep_page_ms": round(deep_ms, 2),
        "deep_to_first": round(deep_ms / first_ms, 2),
        **{f"worst_{place}": f"{measured[path]:.1f} ms {path}" for place, path in enumerate(worst, 1)},
    }


def filter_cases(conn: Connection) -> Iterator[Mapping[str, object]]:
    ranked = {name: _by_frequency(conn, name) for name in (*_OFFERED, "city_ru")}
    for name, offered in _OFFERED.items():
        absent = [value for value in offered if value not in ranked[name]]
        yield from ({name: value} for value in (*ranked[name][:1], *ranked[name][-1:], *absent[:1]))
    quantiles = {}
    for name in RANGES:
        ((found,),) = conn.execute(QUERIES["quantiles"].format(column=Identifier(name))).fetchall()
        least, low, median, high, most = quantiles[name] = found or [0] * 5
        yield from ({f"{name}_min": value} for value in (median, high, most * 10 + 1))
        yield from ({f"{name}_max": value} for value in (median, low, max(least - 1, 0)))
    makes, models, cities = (ranked[name] or [_ABSENT] for name in ("make", "model", "city_ru"))
    words = (makes[0], makes[0][:3], models[0], models[-1], cities[0], f"{models[-1]} {cities[-1]}", _ABSENT)
    yield from ({"q": each} for each in words)
    # Each of these lies at the far end of some sort, or is common alone and rare together.
    by_price = [make for (make,) in conn.execute(QUERIES["makes_by_price"])] or makes
    yield from ({key: make} for key in ("make", "q") for make in (by_price[0], by_price[-1]))
    yield {"make": by_price[-1], "price_rub_max": quantiles["price_rub"][1]}
    yield {"make": makes[0], "model": models[-1]}
    yield {"make": ",".join(makes[:3]), "fuel": "petrol,diesel"}
    yield {"platform": ranked["platform"][0], "make": makes[-1]}
    yield {"fuel": "electric", "year_max": quantiles["year"][1]}
    yield {"year_min": quantiles["year"][3], "mileage_km_min": quantiles["mileage_km"][2]}
    yield {"q": makes[0], "price_rub_min": quantiles["price_rub"][3]}


def _by_frequency(conn: Connection, column: str) -> list[str]:
    return [value for (value,) in conn.execute(QUERIES["by_frequency"].format(column=Identifier(column)))]


def _deep_pages(conn: Connection) -> tuple[int, list[str]]:
    """The page's number, which is lower where there are few cars, and its path under each sort."""
    limit = PageQuery().limit
    ((cars,),) = conn.execute("SELECT count(*) FROM parsed_cars WHERE status = 'active'").fetchall()
    depth = max(min(DEEP_PAGE, cars // limit), 2)
    paths = []
    for sort in Sort:
        statement = QUERIES["position"].format(
            column=Identifier(ORDERS[sort].column), direction=SQL(ORDERS[sort].direction)
        )
        ((key, car_id),) = conn.execute(statement, {"offset": min((depth - 1) * limit, cars) - 1}).fetchall()
        paths.append(page_path({"sort": sort, "cursor": encode_cursor(Position(sort, key, car_id))}))
    return depth, paths


def _median_ms(replies: Sequence[Reply]) -> dict[str, float]:
    """By path. One miss makes its path a miss."""
    timings = defaultdict(list)
    for reply in replies:
        timings[reply.path].append(reply.ms)
    return {path: math.inf if math.inf in own else statistics.median(own) for path, own in timings.items()}
