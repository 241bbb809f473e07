"""Pages from the product and from its baselines, in turn; then full cards and spec sheets."""

import random
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import msgspec

from infra.benchmarks.speed import baselines
from infra.benchmarks.speed.paths import kind_of, sample_paths
from infra.benchmarks.speed.site import Server, Site
from infra.benchmarks.speed.wrk import Reply, latency_ms, run_closed, served_per_second
from infra.benchmarks.workload import SEED, Figures

ROUNDS = 4
SATURATING_CONNECTIONS = 16
COMPARED_PAGES = 40


class Variant(NamedTuple):
    name: str
    server: Server
    prefix: str = ""

    def run(
        self, paths: Sequence[str], seconds: float, connections: int = 1, gzip: bool = True
    ) -> list[Reply]:
        own = [self.prefix + path for path in paths]
        return run_closed(self.server.port, own, seconds, connections=connections, gzip=gzip)


def pages(site: Site) -> Figures:
    paths = sample_paths(site)
    with _variants(site, paths.pages) as variants:
        product, *_ = variants
        site.warm()
        figures: Figures = {"cars": site.count_cars()}
        figures["wrong_replies"] = _count_differences(site, variants[:-1], paths.pages[:COMPARED_PAGES])
        figures |= _in_turn(site, variants, paths.pages)
        for name, own in {"full_card": paths.cards, "sheet": _sheet_paths(site)}.items():
            product.run(own[::-1], site.seconds(0.5))
            replies = product.run(own, site.seconds(3))
            figures |= {f"{name}_p50_ms": latency_ms(replies, 0.5), f"{name}_p95_ms": latency_ms(replies)}
        for variant in variants[:-1]:
            figures |= _with_blocks(site, variant, paths.pages, site.seconds(2), variant.name)[1]
        for variant in variants[:-1]:
            figures["cold_evicts_files"] = site.chill()
            name = f"{variant.name}_cold"
            replies, blocks = _with_blocks(site, variant, paths.pages, site.seconds(4), name)
            figures |= {f"{name}_p50_ms": latency_ms(replies, 0.5), f"{name}_p95_ms": latency_ms(replies)}
            figures |= {f"{name}_pages": len(replies)} | blocks
    return figures


def p95_by_kind(replies: Sequence[Reply]) -> Figures:
    by_kind = defaultdict(list)
    for reply in replies:
        by_kind[kind_of(reply.path)].append(reply)
    return {f"{kind}_page_p95_ms": latency_ms(own) for kind, own in sorted(by_kind.items())}


def _in_turn(site: Site, variants: list[Variant], paths: list[str]) -> Figures:
    """Each round has other pages and another first variant, so that none always warms the cache."""
    gzipped, plain, saturated = (defaultdict[str, list[Reply]](list) for _ in range(3))
    rates = defaultdict(list)
    for variant in variants:
        variant.run(paths[::-1], site.seconds(1.5), SATURATING_CONNECTIONS)
    for number in range(1 if site.workload.is_brief else ROUNDS):
        offset = len(paths) * number // ROUNDS
        own = paths[offset:] + paths[:offset]
        for variant in variants[number:] + variants[:number]:
            gzipped[variant.name] += variant.run(own, site.seconds(2))
            plain[variant.name] += variant.run(own[::-1], site.seconds(1.5), gzip=False)
            saturated[variant.name] += (replies := variant.run(own, site.seconds(2), SATURATING_CONNECTIONS))
            rates[variant.name].append(served_per_second(replies))
    figures = p95_by_kind(gzipped["product"])
    for name, own_rates in rates.items():
        figures |= {
            f"{name}_pages": len(gzipped[name]),
            f"{name}_p50_ms": latency_ms(gzipped[name], 0.5),
            f"{name}_p95_ms": latency_ms(gzipped[name]),
            f"{name}_no_gzip_p50_ms": latency_ms(plain[name], 0.5),
            f"{name}_no_gzip_p95_ms": latency_ms(plain[name]),
            f"{name}_reply_bytes": round(statistics.mean(each.body_bytes for each in plain[name])),
            f"{name}_gzip_bytes": round(statistics.mean(each.body_bytes for each in gzipped[name])),
            f"{name}_per_second": round(statistics.mean(own_rates)),
            f"{name}_misses": sum(each.is_miss for each in gzipped[name] + plain[name] + saturated[name]),
        }
    for name in ("off", "fixed"):
        figures[f"times_{name}"] = round(sum(rates["product"]) / max(sum(rates[name]), 1), 2)
    return figures


def _with_blocks(
    site: Site, variant: Variant, paths: list[str], seconds: float, name: str
) -> tuple[list[Reply], Figures]:
    before = site.blocks()
    site.wait_for(variant.server)
    replies = variant.run(paths, seconds)
    read, hit = (round((now - was) / len(replies), 1) for was, now in zip(before, site.blocks(), strict=True))
    return replies, {f"{name}_blocks_read": read, f"{name}_blocks_hit": hit}


def _count_differences(site: Site, variants: list[Variant], paths: list[str]) -> int:
    """A baseline counts only if it gives the product's reply."""
    replies = (
        [site.scratch.get(each.prefix + path, each.server.port) for each in variants] for path in paths
    )
    return sum(other != product for product, *others in replies for other in others)


def _sheet_paths(site: Site) -> list[str]:
    with site.connect() as conn:
        rows = conn.execute("SELECT config_car_id FROM car_configurations ORDER BY 1").fetchall()
    return [f"/configurations/{trim_id}" for (trim_id,) in random.Random(SEED).sample(rows, len(rows))]


@contextmanager
def _variants(site: Site, paths: list[str]) -> Iterator[list[Variant]]:
    with ExitStack() as held:
        product = held.enter_context(site.serving())
        bodies = [
            msgspec.json.encode(site.scratch.get(path, product.port)) for path in paths[:COMPARED_PAGES]
        ]
        mean_bytes = statistics.mean(map(len, bodies))
        typical = min(bodies, key=lambda body: abs(len(body) - mean_bytes))
        (site.scratch.folder / baselines.FIXED_REPLY_FILE).write_bytes(typical)
        off = held.enter_context(site.serving(settings={"CARD_PROJECTION": "off"}))
        others = held.enter_context(site.serving(baselines.__name__))
        yield [
            Variant("product", product),
            Variant("off", off),
            Variant("fixed", others, baselines.FIXED_PREFIX),
        ]
