"""Copies of the platforms' photos, which the API serves in their place."""

from collections.abc import Sequence

from resources.db.connections import Connection
from resources.http import HttpClient
from resources.limiter.once import Once
from resources.settings import Settings
from tazzz_assets.enrichment.enricher import Enrich, Enricher
from tazzz_assets.enrichment.photos.fetching import Fetcher, allowed_hosts, is_allowed
from tazzz_assets.enrichment.photos.files import API_PATH, find_photo, is_photo_name
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.model import Car
from tazzz_assets.platforms.registry import REGISTRY

CALL_KIND = "photo"
THREADS = 8
# With the queue's growing waits, these take more than a day.
MAX_ATTEMPTS = 15


def _rules(conn: Connection, settings: Settings) -> str:
    hosts = {host for platform in REGISTRY.codes for host in allowed_hosts(platform, settings)}
    return f"up to {settings.photo_max_mb} MB from {', '.join(sorted(hosts))}"


def _start(conn: Connection, settings: Settings) -> Enrich:
    once = Once(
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
            outcomes = once.outcomes(
                hosts_by_url, lambda url: Fetcher(conn, http, settings, hosts_by_url[url]).mirror(url)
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
    is_slow=True,
    batch_rows=10,
)

ENRICHERS = (PHOTOS,)
