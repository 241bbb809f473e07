"""Far more connections than the API can serve, and then one again."""

import time
from http import HTTPStatus

from infra.benchmarks.scratch import wait_until
from infra.benchmarks.speed.pages import SATURATING_CONNECTIONS
from infra.benchmarks.speed.paths import sample_paths
from infra.benchmarks.speed.site import Site
from infra.benchmarks.speed.wrk import latency_ms, run_closed, served_per_second
from infra.benchmarks.workload import Figures, percentile

CONNECTIONS = 500


def overload(site: Site) -> Figures:
    paths = sample_paths(site).pages
    site.warm()
    with site.serving() as api:
        run_closed(api.port, paths[::-1], site.seconds(1), connections=8)
        before = run_closed(api.port, paths, site.seconds(3))
        usual = run_closed(api.port, paths, site.seconds(4), connections=SATURATING_CONNECTIONS)
        flood = run_closed(api.port, paths, site.seconds(10), connections=CONNECTIONS)
        ended = time.monotonic()
        wait_until(lambda: site.scratch.get("/cars", api.port), "a page after the overload", 60)
        recovery_seconds = time.monotonic() - ended
        after = run_closed(api.port, paths, site.seconds(3))
    served = [each for each in flood if not each.is_miss]
    shed_ms = [each.elapsed_ms for each in flood if each.status == HTTPStatus.SERVICE_UNAVAILABLE]
    return {
        "connections": CONNECTIONS,
        "requests": len(flood),
        "served_per_second": round(served_per_second(flood)),
        "usual_per_second": round(served_per_second(usual)),
        "served_pct_of_usual": round(100 * served_per_second(flood) / served_per_second(usual)),
        "served_p95_ms": latency_ms(served),
        "shed_pct": round(100 * len(shed_ms) / len(flood), 1),
        **({f"shed_p{pct}_ms": percentile(shed_ms, pct / 100) for pct in (50, 95)} if shed_ms else {}),
        "timeouts_and_errors": len(flood) - len(served) - len(shed_ms),
        "recovery_seconds": round(recovery_seconds, 2),
        "before_p95_ms": latency_ms(before),
        "after_p95_ms": latency_ms(after),
        "after_misses": sum(each.is_miss for each in after),
    }
