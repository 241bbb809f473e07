"""The enricher that mirrors photos: only from a platform's hosts, at their rate, and only real images."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import httpx

from resources.call_cache import CallCache, InputFault
from resources.db.connections import Connection
from resources.files.disk import MB, require_free_space
from resources.files.home import private_folder
from resources.http.client import HttpClient, parse_url
from resources.http.replies import HttpFailure, host_of
from resources.limiter.rates import is_in_backoff, start_backoff, wait_for_permit
from resources.settings import Settings
from tazzz_assets.enrichment.enricher import Enrich, Enricher
from tazzz_assets.enrichment.photos import files
from tazzz_assets.enrichment.photos.files import API_PATH, find_photo, is_photo_name
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.model import Car
from tazzz_assets.platforms.registry import REGISTRY

MAX_PHOTO_MB = 10
DEADLINE_SECONDS = 60
# The wait after a host is found down or overloaded, unless it names one.
BACKOFF_SECONDS = 60

CALL_KIND = "photo"
THREADS = 8
# With the queue's growing waits, these take more than a day.
MAX_ATTEMPTS = 15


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
class _PhotoFetcher:
    conn: Connection
    http: HttpClient
    settings: Settings
    hosts: Sequence[str]

    def mirror(self, url: str) -> str:
        """Downloads and stores one photo, and returns its file's name."""
        require_free_space(
            private_folder(files.mirror_folder(self.settings)),
            "one more photo may need",
            MAX_PHOTO_MB * MB,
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
                max_bytes=MAX_PHOTO_MB * MB,
                attempts=1,  # The queue retries, without holding up the other photos.
                guard=lambda hop: limit_names.append(self._admit(hop)),
            ).body
        except HttpFailure as failure:
            is_host_failing = failure.is_unreachable or failure.status == 429
            if failure.is_transient and (failure.retry_after_seconds or is_host_failing):
                start_backoff(self.conn, limit_names[-1], failure.retry_after_seconds or BACKOFF_SECONDS)
            raise InputFault(str(failure), is_transient=failure.is_transient) from None

    def _admit(self, url: httpx.URL) -> str:
        """Waits for a slot under the host's rate limit, and returns the name of that limit."""
        pattern = _matching(url, self.hosts)
        if pattern is None:
            raise HttpFailure(f"{host_of(url)} is not one of the platform's photo hosts.")
        # The limit goes by pattern, since a platform's numbered hosts are one service.
        limit_name = f"photos from {pattern}"
        if not is_in_backoff(self.conn, limit_name):
            wait_for_permit(self.conn, limit_name, self.settings.photo_requests_per_second)
            if not is_in_backoff(self.conn, limit_name):  # A backoff may have begun during the wait.
                return limit_name
        raise HttpFailure(f"{host_of(url)} is in backoff after a failure.", is_transient=True)


def _rules(conn: Connection, settings: Settings) -> str:
    """Returns the limits as text. When it changes, photos that were given up are tried again."""
    hosts = {host for platform in REGISTRY.codes for host in allowed_hosts(platform, settings)}
    return f"up to {MAX_PHOTO_MB} MB from {', '.join(sorted(hosts))}"


def _start(conn: Connection, settings: Settings) -> Enrich:
    call_cache = CallCache(
        conn,
        CALL_KIND,
        _rules(conn, settings),
        THREADS,
        MAX_ATTEMPTS,
        is_intact=lambda name: bool(find_photo(settings, name)),
    )

    def enrich(cars: Sequence[Car]) -> set[int]:
        wanted = [(car, _unmirrored(car, settings) + _lost(car, settings)) for car in cars]
        hosts_by_url = {url: allowed_hosts(car.platform, settings) for car, urls in wanted for url in urls}
        if not hosts_by_url:
            return set()
        with HttpClient() as http:
            outcomes = call_cache.outcomes(
                hosts_by_url, lambda url: _PhotoFetcher(conn, http, settings, hosts_by_url[url]).mirror(url)
            )
        for car, urls in wanted:
            if paths := {url: f"{API_PATH}/{name}" for url in urls if (name := outcomes[url].result)}:
                car.images_local_json = (car.images_local_json or {}) | paths
        return {car.id for car, urls in wanted if any(outcomes[url].is_postponed for url in urls)}

    return enrich


def _unmirrored(car: Car, settings: Settings) -> list[str]:
    hosts, mirrored = allowed_hosts(car.platform, settings), car.images_local_json or {}
    urls = car.photos if car.status == Status.ACTIVE else None
    return [url for url in urls or () if url not in mirrored and is_allowed(url, hosts)]


def _lost(car: Car, settings: Settings) -> list[str]:
    """Lists the URLs whose file is missing. The car keeps their paths, since a file may be put back."""
    names = {url: path.removeprefix(f"{API_PATH}/") for url, path in (car.images_local_json or {}).items()}
    return [url for url, name in names.items() if is_photo_name(name) and not find_photo(settings, name)]


PHOTOS = Enricher(
    name="photos",
    description="Copies of the photos in the home, which cards then show instead of the platform's.",
    columns=("images_local_json",),
    needed_where="status = 'active' AND NOT is_synthetic AND NOT coalesce(images_local_json, '{}') ?& photos",
    revisited_where="status <> 'draft' AND images_local_json IS NOT NULL",
    sources="photos",
    start=_start,
    inputs=_rules,
    is_enabled=lambda settings: settings.photo_mirror,
    enabled_by="TAZZZ_PHOTO_MIRROR",
    is_slow=True,
    batch_rows=10,
)
