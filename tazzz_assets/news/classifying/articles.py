"""Fetching the article behind a summary: politely, and only from a public address or the source's host."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import httpx

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.http import HttpClient, HttpFailure, NotPublic, Reply, host_of, parse_url
from resources.http.client import Guard
from resources.http.robots import fetch_rules, is_allowed, robots_url
from resources.limiter.rates import is_resting, rest, wait_turn
from resources.parsing import PastLimit
from resources.settings import Settings
from tazzz_assets.news.classifying.posts import Article, Post
from tazzz_assets.news.classifying.text import extract_article
from tazzz_assets.news.collecting.fetching import limit_name, own_hosts

QUERIES = load_queries(__file__)
RULES_LIFETIME = timedelta(hours=24)  # The most that RFC 9309 allows.
FAILURE_LIFETIME = timedelta(minutes=1)

REST_SECONDS = 60
# After this, news is better classified by its summary than later.
LONGEST_WAIT = timedelta(hours=1)


def require_allowed(conn: Connection, url: httpx.URL, download: Callable[[httpx.URL], Reply]) -> None:
    """Raises HttpFailure if the site's file bars this address, or cannot be had."""
    file_url = robots_url(url)
    stored = conn.execute(QUERIES["find"], {"url": str(file_url)}).fetchone()
    rules, failure = stored or _fetch(conn, file_url, partial(download, file_url))
    if failure:
        raise HttpFailure(f"The site's robots.txt could not be read. {failure}")
    if not is_allowed(rules, url):
        raise HttpFailure(f"The robots.txt of {host_of(url)} bars the article.")


def _fetch(conn: Connection, file_url: httpx.URL, download: Callable[[], Reply]) -> tuple[str, str | None]:
    try:
        rules, failure = fetch_rules(lambda: download().body), None
    except NotPublic:  # That depends on the post's source, and says nothing of the site.
        raise
    except HttpFailure as error:
        rules, failure = "", str(error)
    lifetime = FAILURE_LIFETIME if failure else RULES_LIFETIME
    conn.execute(QUERIES["forget_expired"])
    conn.execute(
        QUERIES["save"], {"url": str(file_url), "rules": rules, "failure": failure, "lifetime": lifetime}
    )
    return rules, failure


class HostAskedToWait(Exception):
    pass


@dataclass(frozen=True)
class ArticleFetcher:
    conn: Connection
    http: HttpClient
    settings: Settings

    def fetch(self, post: Post) -> Article:
        """The text, or why the summary has to do. Raises HostAskedToWait while the post is young."""
        try:
            reply = self._download(post)
            content_type = reply.headers.get("content-type", "text/html")
            if "html" not in content_type.lower():
                return Article(error="The link does not lead to a web page.")
            text = extract_article(reply.body, content_type, self.settings.news_article_timeout_seconds)
        except HostAskedToWait as wait:
            if post.collected_at and datetime.now(UTC) - post.collected_at < LONGEST_WAIT:
                raise
            return Article(error=str(wait))
        except HttpFailure as failure:
            return Article(error=str(failure))
        except PastLimit as error:
            return Article(error=f"The page is past a limit: {error}.")
        if len(text) <= len(post.feed_text):  # A paywall, a cookie notice, or a page drawn by scripts.
            return Article(error="The page has no more text than the feed.")
        return Article(text)

    def _download(self, post: Post) -> Reply:
        def check_robots(url: httpx.URL) -> None:
            require_allowed(self.conn, url, partial(self._get, post, "text/plain, */*;q=0.8", lambda _: None))

        return self._get(post, "text/html, application/xhtml+xml", check_robots, parse_url(post.url or ""))

    def _get(self, post: Post, accept: str, admit: Guard, url: httpx.URL) -> Reply:
        """`admit` is called for the address and for each redirect, before its turn is taken."""
        hops = [url]
        admit(url)
        self._wait_turn(url)  # Before the deadline starts: a line at the host is no timeout.
        is_first_hop = True

        def guard(hop: httpx.URL) -> None:
            nonlocal is_first_hop
            if not is_first_hop:
                hops.append(hop)
                admit(hop)
                self._wait_turn(hop)
            is_first_hop = False

        try:
            return self.http.request(
                "GET",
                url,
                headers={"Accept": accept},
                deadline_seconds=self.settings.news_article_timeout_seconds,
                max_bytes=self.settings.news_article_max_mb * 2**20,
                attempts=1,
                guard=guard,
                public_only=True,
                trusted_hosts=own_hosts(parse_url(post.source.url), post.source.first_url),
            )
        except HttpFailure as failure:
            if failure.is_passing and (failure.retry_after_seconds or failure.status == 429):
                rest(self.conn, limit_name(hops[-1]), failure.retry_after_seconds or REST_SECONDS)
                raise HostAskedToWait(str(failure)) from None
            if failure.is_unreachable:
                rest(self.conn, f"unreachable {limit_name(hops[-1])}", REST_SECONDS)
            raise

    def _wait_turn(self, url: httpx.URL) -> None:
        name = limit_name(url)
        if is_resting(self.conn, f"unreachable {name}"):
            raise HttpFailure(f"{host_of(url)} could not be reached a moment ago.")
        if not is_resting(self.conn, name):
            wait_turn(self.conn, name, self.settings.news_articles_per_second)
            if not is_resting(self.conn, name):  # A rest may have begun during the wait.
                return
        raise HostAskedToWait(f"{host_of(url)} has asked for a pause.")
