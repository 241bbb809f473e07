"""Copies of the platforms' photos, which the API serves in their place."""

from collections.abc import Sequence

from resources.database import Connection
from resources.http import HttpClient
from resources.limiter.once import Once
from resources.settings import Settings
from tazzz_assets.enrichment.enricher import Enrich, Enricher
from tazzz_assets.enrichment.photos.fetching import Fetcher, allowed_hosts, is_allowed
from tazzz_assets.enrichment.photos.files import API_PATH, find_photo
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.platforms.registry import REGISTRY

THREADS = 8
# With the queue's growing waits, these take more than a day.
MAX_ATTEMPTS = 15


def _rules(conn: Connection, settings: Settings) -> str:
    hosts = {host for platform in REGISTRY.codes for host in allowed_hosts(platform, settings)}
    return f"up to {settings.photo_max_mb} MB from {', '.join(sorted(hosts))}"


def _start(conn: Connection, settings: Settings) -> Enrich:
    once = Once(
        conn,
        "photo",
        _rules(conn, settings),
        THREADS,
        MAX_ATTEMPTS,
        is_intact=lambda name: bool(find_photo(settings, name)),
    )

    def enrich(cars: Sequence[Car]) -> set[int]:
        wanted = [(car, _unmirrored(car, settings)) for car in cars]
        hosts_by_url = {url: allowed_hosts(car.platform, settings) for car, urls in wanted for url in urls}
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
    return [url for url in car.photos or () if url not in mirrored and is_allowed(url, hosts)]


PHOTOS = Enricher(
    name="photos",
    description="Copies of the photos in the home, which cards then show instead of the platform's.",
    columns=("images_local_json",),
    needed_where="status = 'active' AND NOT is_synthetic AND NOT coalesce(images_local_json, '{}') ?& photos",
    sources="photos",
    start=_start,
    inputs=_rules,
    is_enabled=lambda settings: settings.photo_mirror,
    is_slow=True,
    batch_rows=10,
)

ENRICHERS = (PHOTOS,)
