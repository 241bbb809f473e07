"""The one way out to the platforms: under their state, their rate, the proxy pool and a cancel signal."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from enum import IntEnum
from threading import Event
from typing import NoReturn, Self, TypeVar

import httpx
import psycopg

from resources.cancelling import pause
from resources.db.connections import Connection
from resources.errors import OperatorError
from resources.http import HttpClient, HttpFailure
from resources.http.client import retry_seconds
from resources.http.robots import ROBOTS_PATH
from resources.limiter.session import SharedSession
from resources.limiter.turns import HORIZON_SECONDS, Turns
from resources.logs import get_logger
from resources.parsing import PastLimit
from resources.settings import Settings
from tazzz_assets.listings.errors import AdvertClosed, BadFile, Refusal, UnknownReply
from tazzz_assets.platforms.adapter import PlatformRequest, Reply
from tazzz_assets.search.fetching.errors import PlatformFailure, Suspended
from tazzz_assets.search.fetching.proxies import ProxyPool
from tazzz_assets.search.fetching.requests import OddAdverts, address_request, refusal_in, shown_reason
from tazzz_assets.search.fetching.state import PlatformAvailability, platform_state, suspend_platform

ATTEMPTS = 3
# How long a process may go on calling a platform that another has just suspended or disabled.
STATE_SECONDS = 0.25

Read = TypeVar("Read")


class Priority(IntEnum):
    PAGE = 0  # A visitor waits for a first card.
    DETAIL = 1
    BACKGROUND = 2  # Yields to the visitors of every process.


class Gateway:
    """One a process, shared by its threads. It has one database connection, and opens no transaction."""

    def __init__(self, database_url: str, settings: Settings) -> None:
        self._settings = settings
        self._session = SharedSession(database_url)
        self._proxies = ProxyPool(self._connection, settings)
        self._http = HttpClient()
        self._turns_by_platform: dict[str, Turns] = {}
        self._odd_adverts = OddAdverts()
        self._open_states: dict[str, tuple[float, PlatformAvailability]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()
        self._session.close()

    def send(
        self,
        platform: str,
        request: PlatformRequest,
        read: Callable[[Reply], Read],
        *,
        cancel: Event | None = None,
        priority: Priority = Priority.DETAIL,
        is_for_advert: bool = False,
    ) -> Read:
        """What `read` makes of a 2xx reply. Raises Unavailable, Cancelled or PlatformFailure."""
        attempt = 1
        while True:
            try:
                return self._attempt(platform, request, read, cancel, priority)
            except Refusal as refusal:
                self._meet_refusal(platform, refusal, request.path if is_for_advert else None)
            except HttpFailure as error:
                failure = error
            except PastLimit as error:
                failure = HttpFailure(f"The reply of {platform} is past a limit: {error}.")
            except BadFile:
                failure = HttpFailure(f"The reply of {platform} was cut short or damaged.", is_passing=True)
            except psycopg.OperationalError:
                failure = HttpFailure("The database did not answer.", is_passing=True)
            if not failure.is_passing or attempt >= ATTEMPTS:
                raise PlatformFailure(str(failure), is_passing=failure.is_passing, status=failure.status)
            pause(retry_seconds(failure, attempt), cancel)
            attempt += 1

    def fetch_robots(self, platform: str, service: str, cancel: Event) -> bytes:
        """Returns the robots.txt of a service's host, from one attempt whose refusal suspends nothing."""
        return self._exchange(platform, PlatformRequest(service, ROBOTS_PATH), cancel, Priority.DETAIL).body

    def _attempt(
        self,
        platform: str,
        request: PlatformRequest,
        read: Callable[[Reply], Read],
        cancel: Event | None,
        priority: Priority,
    ) -> Read:
        try:
            answer = read(self._exchange(platform, request, cancel, priority))
        except AdvertClosed:
            self._odd_adverts.forget(platform)
            raise
        except HttpFailure as failure:
            if reason := refusal_in(failure):
                self.suspend(platform, reason, failure.retry_after_seconds)
            if failure.is_passing and failure.retry_after_seconds:
                self._turns(platform).postpone(failure.retry_after_seconds)
            raise
        self._odd_adverts.forget(platform)
        return answer

    def _meet_refusal(self, platform: str, refusal: Refusal, advert_path: str | None) -> NoReturn:
        reason = shown_reason(refusal, self._settings.access_to(platform))
        is_odd = isinstance(refusal, UnknownReply)
        if is_odd and advert_path and not self._odd_adverts.are_too_many(platform, advert_path):
            raise PlatformFailure(f"{reason}.")
        self._odd_adverts.forget(platform)
        self.suspend(platform, reason)

    def _exchange(
        self, platform: str, request: PlatformRequest, cancel: Event | None, priority: Priority
    ) -> Reply:
        self._wait_turn(platform, priority, cancel)
        turn_ends = time.monotonic() + 2 * HORIZON_SECONDS
        state = self.open_state(platform)
        addressed = address_request(state, self._settings, request)
        hops: list[httpx.URL] = []

        def admit(hop: httpx.URL) -> None:
            addressed.require_within(hop)
            if hops:  # A redirect is a request too.
                self._wait_turn(platform, Priority.PAGE, cancel)
            hops.append(hop)

        loan = self._proxies.lend(addressed.url.host, priority, cancel)
        with nullcontext() if state.is_stand_in else loan as proxy:
            # Those who waited for a proxy would otherwise all go at once. It must not idle, so they go first.
            if proxy and time.monotonic() > turn_ends:
                self._wait_turn(platform, Priority.PAGE, cancel)
            reply = self._http.request(
                request.method,
                addressed.url,
                form=request.form,
                headers=addressed.headers,
                deadline_seconds=self._settings.platform_timeout_seconds,
                max_bytes=self._settings.platform_reply_max_mb * 2**20,
                attempts=1,  # A retry takes a turn and a proxy of its own.
                guard=admit,
                proxy=proxy,
                cancel=cancel,
                read_error_body=True,
            )
        return Reply(reply.body, reply.headers.get("content-type", ""))

    def _wait_turn(self, platform: str, priority: Priority, cancel: Event | None) -> None:
        self._turns(platform).wait(lambda: self.open_state(platform).rate(self._settings), priority, cancel)

    def _turns(self, platform: str) -> Turns:
        return self._turns_by_platform.get(platform) or self._turns_by_platform.setdefault(
            platform, Turns(f"platform {platform}", self._connection, Priority.BACKGROUND)
        )

    def open_state(self, platform: str) -> PlatformAvailability:
        """Raises Unavailable if the platform is off or suspended."""
        expires, state = self._open_states.get(platform, (0, None))
        if state is None or time.monotonic() >= expires:
            expires = time.monotonic() + STATE_SECONDS
            state = platform_state(self._connection(), platform)
            state.require_open()
            self._open_states[platform] = expires, state
        return state

    def suspend(self, platform: str, reason: str, retry_after_seconds: float | None = None) -> NoReturn:
        cool_down_seconds = self._settings.platform_cool_down_minutes * 60 or None
        seconds = cool_down_seconds if retry_after_seconds is None else max(1, retry_after_seconds)
        suspend_platform(self._connection(), platform, reason, seconds)
        self._open_states.pop(platform, None)
        get_logger().warning("platform_suspended", platform=platform, reason=reason, seconds=seconds)
        platform_state(self._connection(), platform).require_open()
        raise Suspended(f"{platform} refused a request: {reason}.")  # It has been resumed meanwhile.

    def _connection(self) -> Connection:
        try:
            return self._session.connection()
        except OperatorError as error:  # Its words name the database, and visitors see ours.
            raise psycopg.OperationalError from error
