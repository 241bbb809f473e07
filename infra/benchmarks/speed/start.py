"""How soon the command and the whole product answer, and what the product holds at rest."""

import statistics
import time
from contextlib import suppress

from psycopg.errors import UndefinedTable
from psycopg.sql import Identifier

from infra.benchmarks.memory import process_family, pss_mb, shared_memory_mb
from infra.benchmarks.scratch import wait_until
from infra.benchmarks.speed.site import Site
from infra.benchmarks.workload import Figures
from infra.dagster.instance import SCHEMA
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)
HELP_RUNS = 5
QUIET_SECONDS, MAX_SETTLING_SECONDS = 12, 120


def start(site: Site) -> Figures:
    """Warm means that the home exists and its files are cached. Postgres is down, and its start counts."""
    scratch = site.scratch
    help_seconds = statistics.median(_help_seconds(site) for _ in range(HELP_RUNS))
    with site.connect() as conn:
        ((is_first_up,),) = conn.execute("SELECT to_regnamespace(%s) IS NULL", [SCHEMA]).fetchall()
    if is_first_up:
        with scratch.running("infra", "up"):
            wait_for_rest(site)
    scratch.database.stop()
    started = time.monotonic()
    with scratch.running("infra", "up") as pid:
        wait_until(lambda: (scratch.get("/cars?limit=1") or {}).get("items"), "the first card", 120)
        to_card = time.monotonic() - started
        is_idle = wait_for_rest(site)
        postgres = process_family(scratch.database.pid)
        product = process_family(pid) - postgres
        product_mb, postgres_mb = pss_mb(product), pss_mb(postgres) - shared_memory_mb(postgres)
    return {
        "help_seconds": round(help_seconds, 2),
        "first_card_seconds": round(to_card, 1),
        "is_idle": is_idle,
        "processes": len(product),
        "product_mb": product_mb,
        "postgres_mb": postgres_mb,
        "idle_mb": product_mb + postgres_mb,
    }


def wait_for_rest(site: Site) -> bool:
    """Until sensors tick and have started nothing for a while. False if that does not come."""
    statement = QUERIES["is_at_rest"].format(schema=Identifier(SCHEMA))
    since, busy_at = time.time(), time.monotonic()
    deadline = busy_at + MAX_SETTLING_SECONDS
    with site.connect() as conn:
        while time.monotonic() < deadline:
            time.sleep(0.5)
            is_at_rest = False
            with suppress(UndefinedTable):
                ((is_at_rest,),) = conn.execute(statement, {"since": since}).fetchall()
            if not is_at_rest:
                busy_at = time.monotonic()
            elif time.monotonic() - busy_at >= site.seconds(QUIET_SECONDS):
                return True
    return False


def _help_seconds(site: Site) -> float:
    started = time.monotonic()
    site.scratch.run("--help")
    return time.monotonic() - started
