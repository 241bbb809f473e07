"""Adding sources. Nothing is fetched."""

import re
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.errors import UsageError
from tazzz_assets.news.collecting.locations import Location, slugs_for

QUERIES = load_queries(__file__)
MAX_PRIORITY = 1_000_000
NO_DIRECTION = ""
_SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_DIRECTION = re.compile(r"[a-z][a-z0-9_-]{0,31}")


class Added(NamedTuple):
    slug: str
    is_new: bool


def add_source(
    conn: Connection,
    location: Location,
    *,
    slug: str | None = None,
    name: str | None = None,
    direction: str | None = None,
    priority: int | None = None,
) -> Added:
    """In a transaction. A source that is there already changes only in what is given."""
    if slug is not None and not _SLUG.fullmatch(slug):
        raise UsageError("A slug is up to 64 of a-z, digits, - and _, and starts with a letter or a digit.")
    if direction and not _DIRECTION.fullmatch(direction):
        raise UsageError("A direction is up to 32 of a-z, digits, - and _, and starts with a letter.")
    if abs(priority or 0) > MAX_PRIORITY:
        raise UsageError(f"A priority is between -{MAX_PRIORITY:,} and {MAX_PRIORITY:,}.")
    conn.execute(QUERIES["lock"])
    known = conn.execute(QUERIES["find"], {"url": location.url}).fetchone()
    if slug is not None and _owner(conn, slug) not in (None, known):
        raise UsageError(f"The slug {slug!r} belongs to a source with another address.")
    if slug is None and not known:
        slug = next(each for each in slugs_for(location) if not _owner(conn, each))
    given = {**location._asdict(), "slug": slug, "name": name, "direction": direction, "priority": priority}
    ((stored_slug,),) = conn.execute(
        QUERIES["update" if known else "insert"], given | {"id": known and known[0]}
    )
    return Added(stored_slug, is_new=not known)


def move_source(conn: Connection, slug: str, url: str) -> None:
    """It keeps its posts, and is read afresh at the new address."""
    conn.execute(QUERIES["move"], {"slug": slug, "url": url})


def _owner(conn: Connection, slug: str) -> tuple[int] | None:
    return conn.execute(QUERIES["find_slug"], {"slug": slug}).fetchone()
