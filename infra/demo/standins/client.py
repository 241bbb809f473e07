"""The stand-ins' loopback address, and a client that steers them and reads their log from any process."""

import socket
from typing import Any, Self

import httpx
from msgspec.json import decode, encode

from infra.demo.standins.scenario import AdvertState, LoggedRequest, RequestKind, SiteTraffic

BACKLOG = 2_048
_HOST = "127.0.0.1"

_TIMEOUT_SECONDS = 120  # The first look at a large stock generates it.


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
