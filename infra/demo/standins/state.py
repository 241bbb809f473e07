"""What the server remembers: each site's behaviour and traffic, each platform's cars, the log."""

import asyncio
import random
from collections import deque
from collections.abc import Mapping

from infra.demo.standins.catalogue import Catalogue
from infra.demo.standins.platforms.registry import PLATFORM_SITES
from infra.demo.standins.scenario import Behaviour, Fault, Logged, RequestKind, Stock, Traffic
from infra.demo.standins.sites import Site

LOG_LENGTH = 50_000
OPEN_ROBOTS_TXT = "User-agent: *\nDisallow: /_control/\n"


class Mount:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.traffic = Traffic()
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


class State:
    def __init__(self, stock: Stock, more_sites: Mapping[str, Site]) -> None:
        self._first_stock = stock
        self.robots_txt = OPEN_ROBOTS_TXT
        self.log: deque[Logged] = deque(maxlen=LOG_LENGTH)
        self.catalogues = {platform: Catalogue(platform, stock) for platform in PLATFORM_SITES}
        sites = {platform: site(self.catalogues[platform]) for platform, site in PLATFORM_SITES.items()}
        self.mounts = {name: Mount(site) for name, site in {**sites, **more_sites}.items()}

    def restock(self, platform: str, stock: Stock) -> None:
        self.catalogues[platform] = Catalogue(platform, stock)
        self.mounts[platform].site = PLATFORM_SITES[platform](self.catalogues[platform])

    def forget_requests(self) -> None:
        self.log.clear()
        for mount in self.mounts.values():
            mount.traffic = Traffic()

    def reset(self) -> None:
        self.robots_txt = OPEN_ROBOTS_TXT
        for mount in self.mounts.values():
            mount.behave(Behaviour())
        for platform in self.catalogues:
            self.restock(platform, self._first_stock)
        self.forget_requests()
