"""Pages and counts from the product and from its baselines, in turn; then the other routes."""

import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import msgspec

from infra.benchmarks.speed import baselines, meilisearch, release
from infra.benchmarks.speed.paths import counts_path, kind_of, sample_paths
from infra.benchmarks.speed.site import Server, Site
from infra.benchmarks.speed.wrk import Reply, latency_ms, run_closed, served_per_second
from infra.benchmarks.workload import SEED, Figures

ROUNDS = 4
SATURATING_CONNECTIONS = 16
COMPARED_PAGES = 100


class Variant(NamedTuple):
    server: Server
    own_path: Callable[[str], str] = str
    # Meilisearch sends a gzipped reply in pieces, and the last often waits 40 ms for a delayed ACK.
    is_quick_with_gzip: bool = True

    def run(
        self, paths: Sequence[str], seconds: float, connections: int = 1, gzip: bool | None = None
    ) -> list[Reply]:
        gzip = self.is_quick_with_gzip if gzip is None else gzip
        own = list(map(self.own_path, paths))
        return run_closed(self.server.port, own, seconds, connections=connections, gzip=gzip)

    def get(self, site: Site, path: str) -> Any:
        return site.scratch.get(self.own_path(path), self.server.port)


def pages(site: Site) -> Figures:
    paths = sample_paths(site)
    figures: Figures = {"cars": site.count_cars()}
    with _variants(site, paths.pages, figures) as variants:
        product = variants["product"]
        site.warm()
        figures |= _differences(site, variants, paths.pages[:COMPARED_PAGES])
        figures |= _in_turn(site, variants, paths.pages)
        counts = list(map(counts_path, paths.pages))
        for name in variants.keys() & {"product", "meilisearch"}:
            figures |= _service_time(site, variants[name], counts, f"{name}_counts")
        others = {"full_card": paths.cards, "sheet": _sheet_paths(site)}
        others |= {route: [f"{path}/{route}" for path in paths.cards] for route in ("similar", "analogs")}
        for name, own in others.items():
            figures |= _service_time(site, product, own, name)
        figures |= _with_blocks(site, product, paths.pages, site.seconds(2), "product")[1]
    return figures | _cold(site, paths.pages)


def p95_by_kind(replies: Sequence[Reply]) -> Figures:
    by_kind = defaultdict(list)
    for reply in replies:
        by_kind[kind_of(reply.path)].append(reply)
    return {f"{kind}_page_p95_ms": latency_ms(own) for kind, own in sorted(by_kind.items())}


def _service_time(site: Site, variant: Variant, paths: list[str], name: str) -> Figures:
    variant.run(paths[::-1], site.seconds(0.5))
    replies = variant.run(paths, site.seconds(3))
    return {f"{name}_p50_ms": latency_ms(replies, 0.5), f"{name}_p95_ms": latency_ms(replies)}


def _in_turn(site: Site, variants: dict[str, Variant], paths: list[str]) -> Figures:
    """Each round has other pages and another first variant, so that none always warms the cache."""
    gzipped, plain, saturated = (defaultdict[str, list[Reply]](list) for _ in range(3))
    rates = defaultdict(list)
    turns = list(variants.items())
    for _, variant in turns:
        variant.run(paths[::-1], site.seconds(3), SATURATING_CONNECTIONS)
    for number in range(1 if site.workload.is_brief else ROUNDS):
        offset = len(paths) * number // ROUNDS
        own = paths[offset:] + paths[:offset]
        for name, variant in turns[number:] + turns[:number]:
            gzipped[name] += variant.run(own, site.seconds(2), gzip=True)
            plain[name] += variant.run(own[::-1], site.seconds(1.5), gzip=False)
            saturated[name] += (replies := variant.run(own, site.seconds(2), SATURATING_CONNECTIONS))
            rates[name].append(served_per_second(replies))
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
        if name != "product":
            figures[f"times_{name}"] = round(sum(rates["product"]) / max(sum(own_rates), 1), 2)
    figures["p95_over_fixed"] = round(latency_ms(gzipped["product"]) / latency_ms(gzipped["fixed"]), 2)
    return figures


def _cold(site: Site, paths: list[str]) -> Figures:
    """From the moment that a new API is ready, after a restart of Postgres with its files evicted."""
    figures: Figures = {"cold_evicts_files": site.chill()}
    with site.serving() as api:
        replies, blocks = _with_blocks(site, Variant(api), paths, site.seconds(4), "product_cold")
    figures |= {"product_cold_p50_ms": latency_ms(replies, 0.5), "product_cold_p95_ms": latency_ms(replies)}
    return figures | blocks | {"product_cold_pages": len(replies)}


def _with_blocks(
    site: Site, variant: Variant, paths: list[str], seconds: float, name: str
) -> tuple[list[Reply], Figures]:
    before = site.blocks()
    site.wait_for(variant.server)
    replies = variant.run(paths, seconds)
    read, hit = (round((now - was) / len(replies), 1) for was, now in zip(before, site.blocks(), strict=True))
    return replies, {f"{name}_blocks_read": read, f"{name}_blocks_hit": hit}


def _differences(site: Site, variants: dict[str, Variant], paths: list[str]) -> Figures:
    """Counts the pages on which a baseline answers otherwise than the product.

    The release leaves out cars that have only a model year, and Meilisearch has no cursors.
    """

    def ids(cards: list[dict[str, Any]]) -> list[int]:
        return [card["id"] for card in cards]

    agrees: dict[str, Callable[[str, Any, Any], bool]] = {
        "off": lambda _, ours, its: its == ours,
        "release": lambda path, ours, its: "year" in path or ids(its["items"]) == ids(ours["items"]),
        "meilisearch": lambda path, ours, its: (
            "cursor" in path or (ids(its["hits"]), its["totalHits"]) == (ids(ours["items"]), ours["total"])
        ),
    }
    ours = [variants["product"].get(site, path) for path in paths]
    return {
        "meilisearch_other_pages" if name == "meilisearch" else f"{name}_wrong_replies": sum(
            not agree(path, own, variants[name].get(site, path))
            for path, own in zip(paths, ours, strict=True)
        )
        for name, agree in agrees.items()
        if name in variants
    }


def _sheet_paths(site: Site) -> list[str]:
    with site.connect() as conn:
        rows = conn.execute("SELECT config_car_id FROM car_configurations ORDER BY 1").fetchall()
    return [f"/configurations/{trim_id}" for (trim_id,) in random.Random(SEED).sample(rows, len(rows))]


@contextmanager
def _variants(site: Site, paths: list[str], figures: Figures) -> Iterator[dict[str, Variant]]:
    """Notes in `figures` which of the outside baselines it found."""
    archive, version = release.release_archive(), meilisearch.meilisearch_version()
    figures["release"] = release.COMMIT if archive else "left out: it takes a git checkout"
    figures["meilisearch"] = version or "left out: it is not on PATH"
    outside = {}
    with ExitStack() as held:
        if version:
            started = time.monotonic()
            server = held.enter_context(meilisearch.serving_meilisearch(site))
            figures["meilisearch_indexing_seconds"] = round(time.monotonic() - started)
            outside["meilisearch"] = Variant(server, meilisearch.search_path, is_quick_with_gzip=False)
        if archive:
            outside["release"] = Variant(held.enter_context(release.serving_release(site, archive)))
        product = Variant(held.enter_context(site.serving()))
        bodies = [msgspec.json.encode(product.get(site, path)) for path in paths[:COMPARED_PAGES]]
        mean_bytes = statistics.mean(map(len, bodies))
        typical = min(bodies, key=lambda body: abs(len(body) - mean_bytes))
        (site.scratch.folder / baselines.FIXED_REPLY_FILE).write_bytes(typical)
        off = held.enter_context(site.serving(settings={"CARD_PROJECTION": "off"}))
        fixed = held.enter_context(site.serving(baselines.__name__))
        yield {
            "product": product,
            **outside,
            "off": Variant(off),
            "fixed": Variant(fixed, lambda path: baselines.FIXED_PREFIX + path),
        }
