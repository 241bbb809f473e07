"""The stand-ins' loopback address, and a client that steers them and reads their log from any process."""

import socket
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Self

import httpx
from msgspec.json import decode, encode

from infra.demo.generator.markets import market_of
from infra.demo.standins.sites import AdvertState, LoggedRequest, RequestKind, SiteTraffic
from tazzz_assets.money.rates import Rate
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.search.fetching.terms import PRICE_MARGIN

BACKLOG = 2_048
_HOST = "127.0.0.1"

_TIMEOUT_SECONDS = 120  # The first look at a large stock generates it.

# A platform is sent wider bounds than the visitor's, which Che168 also rounds outwards to whole wan.
# The steps between price bands are such that those bounds reach no neighbour.
_STEP_RUB = 300_000
_STEP_FACTOR = 1 + 1.2 * float(PRICE_MARGIN)
_HALF_WIDTH_RUB = 50_000


def listen(port: int) -> socket.socket:
    """Opens a socket on loopback; port 0 takes a free one. Early clients wait until the server runs."""
    return socket.create_server((_HOST, port), backlog=BACKLOG)


def url_of(port: int) -> str:
    return f"http://{_HOST}:{port}"


class StandIns:
    def __init__(self, port: int) -> None:
        self.port = port
        self.url = url_of(port)
        self._http = httpx.Client(base_url=f"{self.url}/_control", timeout=_TIMEOUT_SECONDS, trust_env=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def base_url(self, name: str) -> str:
        return f"{self.url}/{name}"

    def behave(self, name: str, **behaviour: Any) -> None:
        """Replaces the whole `Behaviour`, and lets hanging requests be answered."""
        self._call("PUT", f"{name}/behaviour", behaviour)

    def stock(self, platform: str, **stock: Any) -> list[str]:
        """Replaces the platform's cars by a new `Stock`, generated now. Returns their ids."""
        self._call("PUT", f"{platform}/stock", stock)
        return self.advert_ids(platform)

    def advert_ids(self, platform: str) -> list[str]:
        """Returns the ids that a search without filters finds, the newest first."""
        return decode(self._call("GET", f"{platform}/adverts"), type=list[str])

    def add_adverts(self, platform: str, count: int) -> list[str]:
        return decode(self._call("PATCH", f"{platform}/adverts", count), type=list[str])

    def set_advert(self, platform: str, advert_id: str, state: AdvertState) -> None:
        self._call("PUT", f"{platform}/adverts/{advert_id}", state)

    def set_robots_txt(self, text: str) -> None:
        """Replaces the server's one robots.txt, whose paths start with a site's prefix."""
        self._call("PUT", "robots", text)

    def requests(self, name: str | None = None, kind: RequestKind | None = None) -> list[LoggedRequest]:
        log = decode(self._call("GET", "requests"), type=list[LoggedRequest])
        return [each for each in log if name in (None, each.platform) and kind in (None, each.kind)]

    def traffic(self, name: str) -> SiteTraffic:
        return decode(self._call("GET", f"{name}/traffic"), type=SiteTraffic)

    def forget_requests(self) -> None:
        self._call("DELETE", "requests")

    def reset(self) -> None:
        """Restores the first cars, with no latency, no fault and an empty log."""
        self._call("PUT", "reset")

    def _call(self, method: str, path: str, value: object = None) -> bytes:
        reply = self._http.request(method, path, content=None if value is None else encode(value))
        if reply.is_error:
            raise ValueError(f"The stand-ins refused {method} {path}: {reply.text}")
        return reply.content


def stock_price_bands(
    stand_ins: StandIns,
    platforms: Sequence[str],
    exchange: Mapping[str, Rate],
    *,
    search_count: int,
    cars_each: int,
    seed: int,
    first_band: int = 0,
) -> list[tuple[int, int]]:
    """Restocks the platforms, and returns disjoint ranges of `price_rub` with `cars_each` cars of each."""
    ladder_rub = [_STEP_RUB]
    while len(ladder_rub) < first_band + search_count:
        ladder_rub.append(round(ladder_rub[-1] * _STEP_FACTOR) + _STEP_RUB)
    middles_rub = ladder_rub[first_band:]
    for platform in platforms:
        adapter = REGISTRY.get(platform)
        rub_per_unit = Decimal(1) if adapter.currency == "RUB" else exchange[adapter.currency].rub_per_unit
        step = market_of(adapter.country).price_step
        amounts = [round(middle / rub_per_unit / step) * step for middle in middles_rub]
        stand_ins.stock(platform, count=search_count * cars_each, seed=seed, price_amounts=amounts)
    return [(middle - _HALF_WIDTH_RUB, middle + _HALF_WIDTH_RUB) for middle in middles_rub]
