"""`tazzz bench page`: the product's service time alone, without the baselines of `pages`."""

from infra.benchmarks.scratch import Scratch
from infra.benchmarks.speed.pages import p95_by_kind
from infra.benchmarks.speed.paths import sample_paths
from infra.benchmarks.speed.site import Site
from infra.benchmarks.speed.wrk import latency_ms, require_wrk, run_closed
from infra.benchmarks.workload import Figures, Workload

PAGE_TARGET_MS = 5.0
FULL_CARD_TARGET_MS = 15.0


def page_latency(scratch: Scratch, workload: Workload) -> Figures:
    require_wrk()
    workload.load(scratch)
    site = Site(scratch, workload)
    paths = sample_paths(site)
    with site.serving() as api:
        run_closed(api.port, paths.pages[::-1], site.seconds(1))
        pages = run_closed(api.port, paths.pages, site.seconds(8))
        cards = run_closed(api.port, paths.cards, site.seconds(2))
    return {
        "cars": site.count_cars(),
        "pages": len(pages),
        "page_p50_ms": latency_ms(pages, 0.5),
        "page_p95_ms": latency_ms(pages),
        **p95_by_kind(pages),
        "full_card_p95_ms": latency_ms(cards),
        "meets_target": latency_ms(pages) <= PAGE_TARGET_MS and latency_ms(cards) <= FULL_CARD_TARGET_MS,
    }
