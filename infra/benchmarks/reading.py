"""How long a page and a full card take over HTTP, for one client on a kept-alive connection."""

import gzip
import http.client
import json
import random
import time
from contextlib import closing
from urllib.parse import urlencode

from infra.benchmarks.scratch import Scratch, wait_until
from infra.benchmarks.workload import SEED, Figures, Workload, percentile
from resources.errors import OperatorError
from tazzz_assets.cards.query import Sort

PAGE_TARGET_MS = 5.0
FULL_CARD_TARGET_MS = 15.0
VISITS = 400
PAGES_PER_VISIT = 5
WARM_UP_VISITS = 40


class _Visitor:
    """Sorts a list, perhaps narrows it by a car seen earlier, turns some pages and opens a card."""

    def __init__(self, client: http.client.HTTPConnection) -> None:
        self._client = client
        self._random = random.Random(SEED)
        self._seen: list[dict[str, object]] = []
        self.timings_ms: dict[str, list[float]] = {}

    def visit(self) -> None:
        kind, filters = self._choose_filters()
        query = {name: value for name, value in filters.items() if value is not None}
        query["sort"] = self._random.choice(list(Sort))
        for _ in range(PAGES_PER_VISIT):
            page = json.loads(self._get(kind, f"/cars?{urlencode(query)}"))
            self._seen += page["items"][-1:]
            query["cursor"] = page["next_cursor"]
            if not query["cursor"]:
                break
        if not self._seen:
            raise OperatorError("The benchmark has no cars to read.")
        self._get("full_card", f"/cars/{self._random.choice(self._seen)['id']}")

    def _choose_filters(self) -> tuple[str, dict[str, object]]:
        if not self._seen:
            return "plain", {}
        car = self._random.choice(self._seen)
        choices: list[tuple[str, dict[str, object]]] = [
            ("plain", {}),
            ("plain", {}),
            ("filtered", {"platform": car["platform"]}),
            ("filtered", {"make": car["make"]}),
            ("filtered", {"make": car["make"], "model": car["model"]}),
            ("filtered", {"fuel": car["fuel"], "year_min": car["year"], "price_rub_max": car["price_rub"]}),
            ("text", {"q": f"{car['make']} {car['model']}"}),
        ]
        return self._random.choice(choices)

    def _get(self, kind: str, path: str) -> bytes:
        started = time.perf_counter()
        self._client.request("GET", path, headers={"Accept-Encoding": "gzip"})
        reply = self._client.getresponse()
        body = reply.read()
        self.timings_ms.setdefault(kind, []).append((time.perf_counter() - started) * 1000)
        if reply.status != http.client.OK:
            raise OperatorError(f"{path} answered {reply.status} in the benchmark.")
        return gzip.decompress(body) if reply.getheader("Content-Encoding") else body


def page_latency(scratch: Scratch, workload: Workload) -> Figures:
    workload.load(scratch)
    with scratch.running("infra.serve_api"), closing(scratch.connect()) as client:
        wait_until(lambda: scratch.get("/ready"), "the API")
        visitor = _Visitor(client)
        for number in range(WARM_UP_VISITS + VISITS):
            if number == WARM_UP_VISITS:
                visitor.timings_ms.clear()
            visitor.visit()
    full_cards = visitor.timings_ms.pop("full_card")
    pages = [timing for timings in visitor.timings_ms.values() for timing in timings]
    return {
        "cars": scratch.command("status")["cars"],
        "pages": len(pages),
        "page_p50_ms": percentile(pages, 0.5),
        "page_p95_ms": percentile(pages, 0.95),
        **{
            f"{kind}_page_p95_ms": percentile(each, 0.95) for kind, each in sorted(visitor.timings_ms.items())
        },
        "full_card_p95_ms": percentile(full_cards, 0.95),
        "meets_target": percentile(pages, 0.95) <= PAGE_TARGET_MS
        and percentile(full_cards, 0.95) <= FULL_CARD_TARGET_MS,
    }
