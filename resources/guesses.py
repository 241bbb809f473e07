"""Slowing and logging wrong passwords, keys and tokens, for each client.

The count is in memory and not in the limiter's table: a flood must cost the database nothing, and a login
must work while it is down.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Mapping
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Any

from resources.logs import get_logger

FREE_GUESSES = 10
GAP_SECONDS = 0.25
MAX_WAIT_SECONDS = 30.0


def client_address(scope: Mapping[str, Any]) -> str:
    """Returns the peer's address, or the forwarded one if the server trusts that peer."""
    try:
        address = ip_address((scope.get("client") or [""])[0])
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        # One subscriber has a whole /64.
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)


class Guesses:
    """A rate limit that answers a client's wrong guesses one gap apart, however many it sends at once."""

    def __init__(self, processes: int = 1) -> None:
        self.gap_seconds = GAP_SECONDS * processes  # They share one client's rate.
        self.max_wait_seconds = MAX_WAIT_SECONDS
        self._last_slot_at: OrderedDict[str, float] = OrderedDict()

    def has_room(self, scope: Mapping[str, Any]) -> bool:
        """Returns whether one more guess of this client would get a slot within the longest wait."""
        return self._wait_seconds(_client(scope), time.monotonic()) <= self.max_wait_seconds

    async def delay(self, scope: Mapping[str, Any], kind: str) -> None:
        """Counts a wrong guess before its first `await`, and returns when it may be answered."""
        client, now = _client(scope), time.monotonic()
        wait_seconds = self._wait_seconds(client, now)
        # Guesses past the last slot are neither counted nor logged, so a flood ends when it stops.
        if wait_seconds <= self.max_wait_seconds:
            self._last_slot_at[client] = max(self._last_slot_at.pop(client, now), now) + self.gap_seconds
            self._forget_idle_clients(now)
            get_logger().warning(
                "login_failed", kind=kind, client=client_address(scope), wait_seconds=round(wait_seconds, 2)
            )
        await asyncio.sleep(min(wait_seconds, self.max_wait_seconds))

    def _wait_seconds(self, client: str, now: float) -> float:
        return max(0.0, self._last_slot_at.get(client, now) - now - (FREE_GUESSES - 1) * self.gap_seconds)

    def _forget_idle_clients(self, now: float) -> None:
        while next(iter(self._last_slot_at.values()), now) < now:
            self._last_slot_at.popitem(last=False)


def _client(scope: Mapping[str, Any]) -> str:
    address = client_address(scope)
    # Any local user can send from each of loopback's 16 million addresses.
    return "127.0.0.0/8" if address.startswith("127.") and address != "127.0.0.1" else address
