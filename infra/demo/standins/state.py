"""The server's state (the sites' behaviour, traffic and cars, and the log) and its control routes."""

import asyncio
import random
from collections import deque
from collections.abc import Mapping
from typing import TypeVar

from msgspec.json import decode

from infra.demo.platforms.registry import PLATFORM_SITES, PROFILES
from infra.demo.standins.catalogue import AdvertCatalogue
from infra.demo.standins.sites import (
    NOT_FOUND,
    AdvertState,
    Behaviour,
    Fault,
    LoggedRequest,
    RequestKind,
    SiteResponse,
    SiteTraffic,
    StandInSite,
    Stock,
    json_response,
)

LOG_LENGTH = 50_000
OPEN_ROBOTS_TXT = "User-agent: *\nDisallow: /_control/\n"

Named = TypeVar("Named")


class MountedSite:
    def __init__(self, site: StandInSite) -> None:
        self.site = site
        self.traffic = SiteTraffic()
        self.behaviour = Behaviour()
        self.behaviour_changed = asyncio.Event()
        self._exposed_count = 0
        self._draws = random.Random(0)

    def behave(self, behaviour: Behaviour) -> None:
        self.behaviour_changed.set()
        self.behaviour, self.behaviour_changed, self._exposed_count = behaviour, asyncio.Event(), 0
        self._draws.seed(0)

    def next_fault(self, kind: RequestKind) -> Fault | None:
        behaviour = self.behaviour
        if behaviour.fault_on not in (None, kind):
            return None
        self._exposed_count += 1
        place = self._exposed_count - behaviour.fault_after
        is_due = place > 0 and (behaviour.fault_times is None or place <= behaviour.fault_times)
        return behaviour.fault if is_due and self._draws.random() < behaviour.fault_share else None


class ServerState:
    def __init__(self, stock: Stock, more_sites: Mapping[str, StandInSite]) -> None:
        self._first_stock = stock
        self.robots_txt = OPEN_ROBOTS_TXT
        self.log: deque[LoggedRequest] = deque(maxlen=LOG_LENGTH)
        self.catalogues = {
            platform: AdvertCatalogue(PROFILES[platform], stock) for platform in PLATFORM_SITES
        }
        sites = {platform: site(self.catalogues[platform]) for platform, site in PLATFORM_SITES.items()}
        self.mounts = {name: MountedSite(site) for name, site in {**sites, **more_sites}.items()}

    def restock(self, platform: str, stock: Stock) -> None:
        self.catalogues[platform] = AdvertCatalogue(PROFILES[platform], stock)
        self.mounts[platform].site = PLATFORM_SITES[platform](self.catalogues[platform])

    def forget_requests(self) -> None:
        self.log.clear()
        for mount in self.mounts.values():
            mount.traffic = SiteTraffic()

    def reset(self) -> None:
        self.robots_txt = OPEN_ROBOTS_TXT
        for mount in self.mounts.values():
            mount.behave(Behaviour())
        for platform in self.catalogues:
            self.restock(platform, self._first_stock)
        self.forget_requests()


def control(state: ServerState, method: str, path: str, body: bytes) -> SiteResponse:
    """Answers a request under `/_control`. No change is a POST, which any web page could send to loopback."""
    answer: object = None
    match method, *path.strip("/").split("/"):
        case "GET", "requests":
            answer = list(state.log)
        case "DELETE", "requests":
            state.forget_requests()
        case "PUT", "reset":
            state.reset()
        case "PUT", "robots":
            state.robots_txt = decode(body, type=str)
        case "GET", name, "traffic":
            answer = _look_up(state.mounts, name).traffic
        case "PUT", name, "behaviour":
            _look_up(state.mounts, name).behave(decode(body, type=Behaviour))
        case "PUT", name, "stock":
            state.restock(_look_up(state.catalogues, name).platform, decode(body, type=Stock))
        case "GET", name, "adverts":
            answer = _look_up(state.catalogues, name).advert_ids()
        case "PATCH", name, "adverts":
            answer = _look_up(state.catalogues, name).add(decode(body, type=int))
        case "PUT", name, "adverts", advert:
            _look_up(state.catalogues, name).set_state(int(advert), decode(body, type=AdvertState))
        case _:
            return NOT_FOUND
    return json_response(answer)


def _look_up(choices: Mapping[str, Named], name: str) -> Named:
    if name not in choices:
        raise ValueError(f"unknown name {name!r}; use one of {', '.join(choices)}")
    return choices[name]
