"""Fetching one photo: only from the platform's hosts, at their rate, and only if it is a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import httpx

from resources.db.connections import Connection
from resources.files.disk import MB, require_free_space
from resources.files.home import private_folder
from resources.http import HttpClient, HttpFailure, host_of, parse_url
from resources.limiter.once import InputFault
from resources.limiter.rates import is_resting, rest, wait_turn
from resources.settings import Settings
from tazzz_assets.enrichment.photos import files
from tazzz_assets.platforms.registry import REGISTRY

DEADLINE_SECONDS = 60
# For a host that is down or overloaded and does not say for how long.
REST_SECONDS = 60


def allowed_hosts(platform: str, settings: Settings) -> tuple[str, ...]:
    own = REGISTRY.get(platform).photo_hosts if platform in REGISTRY else ()
    return own + settings.photo_extra_hosts


def is_allowed(url: str, hosts: Sequence[str]) -> bool:
    try:
        return _matching(parse_url(url), hosts) is not None
    except HttpFailure:
        return False


def _matching(url: httpx.URL, hosts: Sequence[str]) -> str | None:
    return next((pattern for pattern in hosts if fnmatchcase(host_of(url), pattern)), None)


@dataclass(frozen=True)
class Fetcher:
    conn: Connection
    http: HttpClient
    settings: Settings
    hosts: Sequence[str]

    def mirror(self, url: str) -> str:
        """Returns the file's name."""
        require_free_space(
            private_folder(files.mirror_folder(self.settings)),
            "one more photo may need",
            self.settings.photo_max_mb * MB,
            self.settings.photo_min_free_disk_mb,
            setting="TAZZZ_PHOTO_MIN_FREE_DISK_MB",
        )
        content = self._download(url)
        name = files.name_of(content)
        if name is None:
            raise InputFault(f"What {host_of(parse_url(url))} sent is not a photo.")
        files.store_photo(self.settings, name, content)
        return name

    def _download(self, url: str) -> bytes:
        limit_names: list[str] = []
        try:
            return self.http.request(
                "GET",
                url,
                headers={"Accept": ", ".join(files.MEDIA_TYPES)},
                deadline_seconds=DEADLINE_SECONDS,
                max_bytes=self.settings.photo_max_mb * MB,
                attempts=1,  # The queue retries, without holding up the other photos.
                guard=lambda hop: limit_names.append(self._admit(hop)),
            ).body
        except HttpFailure as failure:
            is_host_failing = failure.is_unreachable or failure.status == 429
            if failure.is_passing and (failure.retry_after_seconds or is_host_failing):
                rest(self.conn, limit_names[-1], failure.retry_after_seconds or REST_SECONDS)
            raise InputFault(str(failure), is_passing=failure.is_passing) from None

    def _admit(self, url: httpx.URL) -> str:
        """Waits for the host's turn, and returns the name of its limit."""
        pattern = _matching(url, self.hosts)
        if pattern is None:
            raise HttpFailure(f"{host_of(url)} is not one of the platform's photo hosts.")
        # By pattern, since a platform's numbered hosts are one service.
        limit_name = f"photos from {pattern}"
        if not is_resting(self.conn, limit_name):
            wait_turn(self.conn, limit_name, self.settings.photo_requests_per_second)
            if not is_resting(self.conn, limit_name):  # A rest may have begun during the wait.
                return limit_name
        raise HttpFailure(f"{host_of(url)} is resting after a failure.", is_passing=True)
