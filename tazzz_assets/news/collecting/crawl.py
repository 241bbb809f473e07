"""A crawl: sources by priority, side by side."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from threading import Event

import httpx
import msgspec

from resources.db.connections import connect
from resources.http import HttpClient, host_of
from resources.settings import Settings
from tazzz_assets.news.collecting.fetching import Fetcher
from tazzz_assets.news.collecting.sources import Crawler, Source, list_sources, sources_named
from tazzz_assets.news.collecting.store import Writer
from tazzz_assets.news.collecting.visit import Visit, visit


class CrawlResult(msgspec.Struct, frozen=True):
    new: int  # Posts; the other counts are of sources.
    fetched: int
    failed: int
    skipped: int
    sources: list[Visit]


def crawl(
    database_url: str,
    settings: Settings,
    *,
    crawler: Crawler | None = None,
    slugs: Sequence[str] = (),
    force: bool = False,
    on_progress: Callable[[CrawlResult], None] | None = None,
) -> CrawlResult:
    """Fetches every source that is due; with `force`, all of them, and whole."""
    visits: list[Visit] = []
    cancel = Event()
    with (
        connect(database_url) as limits,
        connect(database_url) as writes,
        HttpClient() as http,
        ThreadPoolExecutor(settings.news_crawl_threads, "crawl") as pool,
    ):
        listed = sources_named(limits, slugs) if slugs else list_sources(limits)
        sources = [source for source in listed if crawler in (None, source.crawler)]
        fetcher = Fetcher(limits, http, settings, cancel)
        visit_one = partial(visit, fetcher=fetcher, writer=Writer(writes), force=force)
        try:
            for finished in _side_by_side(sources, partial(pool.submit, visit_one), settings):
                visits.append(finished)
                if on_progress:
                    on_progress(_total(visits))
        finally:
            cancel.set()  # Or Ctrl-C would wait for the slowest server.
    place = {source.slug: number for number, source in enumerate(sources)}
    return _total(sorted(visits, key=lambda each: place.get(each.slug, 0)))


def _side_by_side(
    sources: Sequence[Source], start: Callable[[Source], Future[Visit]], settings: Settings
) -> Iterator[Visit]:
    """A source whose host is busy is passed over, so that one slow host cannot take every thread."""
    waiting = {source.id: (source, host_of(httpx.URL(source.url))) for source in sources}
    running: dict[Future[Visit], str] = {}
    while waiting or running:
        busy = Counter(running.values())
        for source, host in list(waiting.values()):
            if len(running) == settings.news_crawl_threads:
                break
            if busy[host] < settings.news_host_connections:
                running[start(source)] = host
                busy[host] += 1
                del waiting[source.id]
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            del running[future]
            yield future.result()


def _total(visits: list[Visit]) -> CrawlResult:
    outcomes = Counter(each.outcome for each in visits)
    new = sum(each.new for each in visits)
    return CrawlResult(new, outcomes["fetched"], outcomes["failed"], outcomes["skipped"], list(visits))
