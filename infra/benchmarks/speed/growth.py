"""What becomes of pages, batches and memory when the cars grow tenfold, and tenfold again."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

from psycopg.sql import SQL, Composable, Identifier

from infra.benchmarks.memory import process_family, pss_mb
from infra.benchmarks.speed.backfill import batch_us_per_card
from infra.benchmarks.speed.index import index_metrics
from infra.benchmarks.speed.pages import p95_by_kind
from infra.benchmarks.speed.paths import sample_paths
from infra.benchmarks.speed.site import GB, Site
from infra.benchmarks.speed.wrk import latency_ms, run_closed
from infra.benchmarks.workload import SEED, Figures
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.errors import OperatorError
from tazzz_assets.cards.store.projections import BUILDER_VERSION

QUERIES = load_queries(__file__)
TEMPLATE_CARS = 5000
SIZES = {"tenth": 0.1, "full": 1, "tenfold": 10}
# A row, its indexes, its card and their write-ahead log.
DISK_BYTES_PER_CAR = 1500
# So that the copies of a car do not tie under any sort but the year's.
_VARIED = {
    "id": SQL("number"),
    "source_id": SQL("number::text"),
    "first_seen_at": SQL("first_seen_at + number * interval '1 millisecond'"),
    **{
        name: SQL("{} + number %% 997").format(Identifier(name))
        for name in ("price_rub", "landed_price_rub", "mileage_km")
    },
}


def probe(site: Site) -> Figures:
    """The same few measurements, for each size of the database."""
    site.vacuum()
    paths = sample_paths(site).pages
    site.warm()
    with site.serving() as api:
        run_closed(api.port, paths[::-1], site.seconds(1.5))
        replies = run_closed(api.port, paths, site.seconds(5))
        api_mb, load_seconds = pss_mb(process_family(api.pid)), index_metrics(site, api.port)["load_seconds"]
    return {
        "cars": site.count_cars(),
        "page_p50_ms": latency_ms(replies, 0.5),
        "page_p95_ms": latency_ms(replies),
        **p95_by_kind(replies),
        "api_mb": api_mb,
        "index_load_seconds": round(load_seconds, 1),
        "batch_us_per_card": batch_us_per_card(site),
    }


def slim_growth(site: Site) -> Figures:
    """On an empty home. The rows are copies of generated cars without their long columns, and the cards
    are stubs, so its figures compare only with each other."""
    cars = site.workload.cars
    needed_bytes = cars * max(SIZES.values()) * DISK_BYTES_PER_CAR
    if (free_bytes := shutil.disk_usage(site.scratch.folder).free) < needed_bytes:
        raise OperatorError(
            f"growth needs {needed_bytes / GB:.1f} GB in {site.scratch.folder}, "
            f"which has {free_bytes / GB:.1f} GB free; set TMPDIR, or lower --cars."
        )
    site.create_database(wal_level="minimal", max_wal_senders="0")  # A new index then needs no log.
    site.scratch.command("generate", min(cars, TEMPLATE_CARS), "--seed", SEED)
    figures: Figures = {}
    with site.connect() as conn:
        conn.execute(QUERIES["keep_templates"])
        for (name,) in conn.execute(QUERIES["generated_columns"]).fetchall():
            conn.execute(SQL("ALTER TABLE parsed_cars ALTER {} DROP EXPRESSION").format(Identifier(name)))
        for label, share in SIZES.items():
            started = time.monotonic()
            _grow_to(site, conn, max(round(cars * share), 1))
            own: Figures = {"load_seconds": round(time.monotonic() - started), "gb": site.database_gb()}
            figures |= {f"{label}_{name}": value for name, value in (probe(site) | own).items()}
    return figures


def _grow_to(site: Site, conn: Connection, cars: int) -> None:
    """Past the triggers, and with the indexes built after the rows."""
    indexes = conn.execute(QUERIES["indexes"]).fetchall()
    for name, _ in indexes:
        conn.execute(SQL("DROP INDEX {}").format(Identifier(name)))
    names = [name for (name,) in conn.execute(QUERIES["slim_columns"])]
    values: list[Composable] = [_VARIED.get(name, Identifier(name)) for name in names]
    ((last_id,),) = conn.execute("SELECT coalesce(max(id), 0) FROM parsed_cars").fetchall()
    parameters = {"last_id": last_id, "cars": cars, "version": BUILDER_VERSION}
    columns = SQL(", ").join(map(Identifier, names))
    conn.execute(QUERIES["copy_cars"].format(columns=columns, values=SQL(", ").join(values)), parameters)
    conn.execute(QUERIES["forget_changes"])
    conn.execute(QUERIES["stub_cards"], parameters)

    def build(definition: str) -> None:
        with site.connect() as own:
            own.execute(definition)

    with ThreadPoolExecutor(site.workload.workers) as threads:
        list(threads.map(build, [definition for _, definition in indexes]))
