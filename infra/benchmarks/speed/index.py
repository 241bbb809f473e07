"""The column index of one API process: how soon it is ready, and the memory that the process takes."""

import re
import time
from contextlib import closing
from pathlib import Path

import psutil

from infra.benchmarks.scratch import wait_until
from infra.benchmarks.speed.paths import sample_paths
from infra.benchmarks.speed.site import Site
from infra.benchmarks.speed.wrk import latency_ms, run_closed
from infra.benchmarks.workload import Figures
from resources.files.disk import MB


def index(site: Site) -> Figures:
    """A reload is forced as a restart of Postgres would force it, with pages asked for meanwhile."""
    paths = sample_paths(site).pages
    site.warm()
    started = time.monotonic()
    with site.connect() as conn, site.serving() as api:
        ready_seconds = time.monotonic() - started
        run_closed(api.port, paths, site.seconds(3), connections=8)
        first = index_metrics(site, api.port)
        figures: Figures = {
            "ready_seconds": round(ready_seconds, 1),
            "load_seconds": round(first["load_seconds"], 1),
            "index_mb": round(first["bytes"] / MB),
            "api_mb": round(psutil.Process(api.pid).memory_info().rss / MB),
        }
        conn.execute("SELECT pg_stat_reset_shared('bgwriter')")
        during = run_closed(api.port, paths, first["load_seconds"])
        wait_until(lambda: index_metrics(site, api.port)["reloads"], "the reload")
        return figures | {
            "reload_seconds": round(index_metrics(site, api.port)["load_seconds"], 1),
            "reload_page_p50_ms": latency_ms(during, 0.5),
            "api_peak_mb": peak_mb(api.pid),
        }


def index_metrics(site: Site, port: int) -> dict[str, float]:
    with closing(site.scratch.connect(port)) as client:
        client.request("GET", "/metrics")
        found = re.findall(r"^tazzz_catalog_index_(\w+) (\S+)$", client.getresponse().read().decode(), re.M)
    return {name: float(number) for name, number in found}


def peak_mb(pid: int) -> int:
    """Returns the most that the process has had resident, by Linux's own record."""
    return int(re.findall(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())[0]) // 1024
