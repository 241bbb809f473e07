"""Filling the scratch database, step by step, and what it then weighs."""

import time
from dataclasses import replace

from psycopg.sql import SQL, Identifier

from infra.benchmarks.configs import load_text_rows
from infra.benchmarks.configs_rows import RowMaker
from infra.benchmarks.configs_series import generate_series, read_series
from infra.benchmarks.memory import timed_command
from infra.benchmarks.speed.backfill import UNTHROTTLED
from infra.benchmarks.speed.site import Site, copied_columns
from infra.benchmarks.workload import SEED, Figures
from resources.db.queries import load_queries
from tazzz_assets.configurations.diet import training

QUERIES = load_queries(__file__)
DISTINCT_SHEETS = 200
IMPORTED_CARS = 20_000
SHOWN_TABLES = 8


def load_tenth(site: Site) -> Figures:
    site.create_database()
    if listings := site.workload.listings:
        return _load(site, "import", listings.absolute())
    return _load(site, "generate", max(site.workload.cars // 10, 1), "--seed", SEED)


def load_rest(site: Site) -> Figures:
    if site.workload.listings:
        return {"cars": 0}
    return _load(site, "generate", site.workload.cars - max(site.workload.cars // 10, 1), "--seed", SEED + 1)


def load_sheets(site: Site) -> Figures:
    """As in `configs`, the dictionaries are trained on other series than those that are stored."""
    started, rows = time.monotonic(), site.workload.sheet_rows
    series = read_series(site.workload.sheets) if site.workload.sheets else generate_series()
    stored, trained = series[::3], [each for number, each in enumerate(series) if number % 3]
    distinct = min(rows, DISTINCT_SHEETS)
    with site.connect() as conn:
        for own, count in ((trained, min(rows, training.MAX_ROWS)), (stored, distinct)):
            if own is stored or count >= training.MIN_ROWS:
                conn.execute("TRUNCATE car_configurations, configuration_sizes CASCADE")
                load_text_rows(conn, RowMaker(own[:count]), count)
                site.scratch.command("configs", "diet", "--yes", settings=UNTHROTTLED)
        for table in ("car_configurations", "configuration_archive"):
            names = [Identifier(name) for name in copied_columns(conn, table) if name != "config_car_id"]
            statement = QUERIES["copy_sheets"].format(table=Identifier(table), columns=SQL(", ").join(names))
            conn.execute(statement, {"distinct": distinct, "rows": rows})
    return {
        "sheets": "the given files" if site.workload.sheets else "generated; real ones compress differently",
        "rows": rows,
        "distinct_rows": distinct,
        "other_rows": "copies of those, with their archive, under other ids",
        "seconds": round(time.monotonic() - started, 1),
    }


def settle(site: Site) -> Figures:
    """What a first `up` would start by itself, in the middle of a measurement."""
    loaded_gb = site.database_gb()
    enriching = timed_command(site.scratch, "enrich", settings=UNTHROTTLED)
    market = timed_command(site.scratch, "market", "refresh")
    site.vacuum()
    return {
        "loaded_gb": loaded_gb,
        "enrich_seconds": round(enriching.seconds, 1),
        "market_seconds": round(market.seconds, 1),
        "enriched_gb": site.database_gb(),
    }


def size(site: Site) -> Figures:
    """As it is now. A table's figure includes its indexes and TOAST."""
    with site.connect() as conn:
        tables = conn.execute(QUERIES["largest_tables"], {"limit": SHOWN_TABLES}).fetchall()
    figures: Figures = {"cars": site.count_cars(), "database_gb": site.database_gb()}
    return figures | {f"{name}_mb": round(size_bytes / 10**6, 1) for name, size_bytes in tables}


def import_more(site: Site) -> Figures:
    """New cars from a plain table, into the full database."""
    cars = site.count_cars()
    generated = replace(site.workload, cars=min(cars, IMPORTED_CARS), listings=None)
    path = generated.listing_files(site.scratch.folder, seed=SEED + 1 + cars)
    try:
        return _load(site, "import", path)
    finally:
        path.unlink()


def _load(site: Site, *arguments: object) -> Figures:
    run = timed_command(site.scratch, *arguments, "--workers", site.workload.workers)
    return {
        "cars": run.document["created"],
        "workers": site.workload.workers,
        "seconds": round(run.seconds, 1),
        "cars_per_second": round(run.document["created"] / run.seconds),
        "worker_peak_mb": run.peak_mb,
    }
