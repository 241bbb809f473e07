"""Whether a site's robots.txt lets an article be fetched. All workers share one copy of each file."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

import httpx

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.http import HttpFailure, NotPublic, Reply, host_of
from resources.http.robots import fetch_rules, is_allowed, robots_url

QUERIES = load_queries(__file__)
RULES_LIFETIME = timedelta(hours=24)  # The most that RFC 9309 allows.
FAILURE_LIFETIME = timedelta(minutes=1)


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
