"""The `tazzz news` commands."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from infra.cli.common import (
    JsonFlag,
    NeedlessYes,
    Switch,
    YesFlag,
    between,
    confirm,
    open_database,
    print_aside,
    print_json,
    print_line,
    print_result,
    progress_line,
)
from infra.database import prepare_database
from resources.errors import UsageError
from resources.files.home import private_folder, write_private
from resources.files.text import check_encoding
from resources.settings import Settings, load_settings
from tazzz_assets.news.classifying.posts import Scope, retry_posts
from tazzz_assets.news.classifying.rules import (
    DEFAULT_RULES_FILE,
    HOME_FILE_NAME,
    OTHER,
    entries_of,
    load_rules,
    rules_file,
)
from tazzz_assets.news.classifying.work import work_on_posts
from tazzz_assets.news.collecting import sources
from tazzz_assets.news.collecting.adding import NO_DIRECTION, SourceAddress, add_source, locate, read_opml
from tazzz_assets.news.collecting.crawl import crawl as crawl_sources
from tazzz_assets.news.collecting.pauses import read_pauses
from tazzz_assets.news.collecting.sources import Crawler, NewsSource

Slug = Annotated[str, Parameter(name="SLUG", help="A source's short name, as `tazzz news list` shows it.")]
_FILE_NAME = re.compile(r"[^:]*\.opml|[^:/]*\.xml", re.IGNORECASE)
_SHOWN = ("slug", "name", "crawler", "status", "priority", "direction")
_HEALTH = ("last_fetch", "last_error", "error_count", "next_fetch_at")


def add(
    url: str,
    /,
    *,
    slug: str | None = None,
    direction: str | None = None,
    priority: int | None = None,
    encoding: str | None = None,
    yes: NeedlessYes = False,
    json: JsonFlag = False,
) -> int:
    """Add a feed, a Telegram channel, or every feed of an OPML file.

    Adding a source again changes only what is given.

    Parameters
    ----------
    url
        A feed's address, a t.me link or @name, or the path of an OPML file.
    slug
        Its short name. By default it is made from the address.
    direction
        The direction of all its posts; "none" takes that back.
    priority
        Higher is crawled first. 0 by default.
    encoding
        The encoding of an OPML file that declares none, such as cp1251 or koi8-r.
    """
    settings = load_settings()
    wanted, rejected = _locations(url, settings, check_encoding(encoding))
    if slug is not None and len(wanted) > 1:
        raise UsageError(f"--slug names one source, and the file has {len(wanted):,}.")
    slug, direction = slug and slug.lower(), direction and direction.lower()
    direction = NO_DIRECTION if direction == "none" else direction
    known = [*load_rules(rules_file(settings)).directions, OTHER] if direction else []
    with open_database() as conn, conn.transaction():
        added = [
            add_source(conn, location, slug=slug, name=name or None, direction=direction, priority=priority)
            for location, name in wanted.items()
        ]
        stored = sources.sources_named(conn, [each.slug for each in added])
        pauses = read_pauses(conn, stored, settings)
    new_count = sum(each.is_new for each in added)
    counts = {"added": new_count, "known": len(added) - new_count, "rejected": len(rejected)}
    for fault in rejected:
        print_aside(fault)
    if direction and direction not in known:
        print_aside(f"{direction!r} is a new direction; the rules have {', '.join(known)}.")
    if not json:
        _print_sources(stored, pauses)
    print_result({**counts, "sources": _described(stored, pauses), "errors": rejected}, json=json)
    return int(bool(rejected))


def list_sources(*, json: JsonFlag = False) -> None:
    """List the sources, in the order of a crawl."""
    with open_database() as conn:
        stored = sources.list_sources(conn)
        pauses = read_pauses(conn, stored, load_settings())
    if json:
        print_json({"sources": _described(stored, pauses)})
    elif stored:
        _print_sources(stored, pauses)
    else:
        print_line("There are no sources yet; see `tazzz news add`.")


def remove(slug: Slug, /, *, yes: YesFlag = False, json: JsonFlag = False) -> None:
    """Remove a source and its posts."""
    with open_database() as conn:
        (source,) = sources.sources_named(conn, [slug])
        if post_count := sources.count_posts(conn, source):
            confirm(f"Remove {source.slug} and its {post_count:,} posts?", yes=yes)
        sources.remove_source(conn, source)
    print_result({"removed": source.slug, "posts": post_count}, json=json)


def crawl(
    *slugs: Slug,
    all: Switch = False,
    crawler: Crawler | None = None,
    force: Switch = False,
    yes: NeedlessYes = False,
    json: JsonFlag = False,
) -> int:
    """Collect new posts from every source, or from the named ones.

    Parameters
    ----------
    all
        Run both crawlers, which is the default.
    crawler
        Run only this one.
    force
        Also try the sources that are dead or backing off, and read each feed whole.
    """
    if all and (crawler or slugs):
        raise UsageError("--all goes without --crawler and without slugs.")
    settings = load_settings()
    url = prepare_database(settings)
    with progress_line() as show:
        result = crawl_sources(
            url,
            settings,
            crawler=crawler,
            slugs=slugs,
            force=force,
            on_progress=lambda now: show(f"{len(now.sources):,} sources, {now.new:,} new posts"),
        )
    if not json:
        width = max((len(each.slug) for each in result.sources), default=0)
        for each in result.sources:
            line = f"{each.slug:<{width}}  {each.outcome:<7} {each.new:>5,} new  {each.reason or ''}"
            print_line(line.rstrip())
    print_result(result, json=json)
    return int(bool(result.failed))


def _locations(
    typed: str, settings: Settings, encoding: str | None
) -> tuple[dict[SourceAddress, str], list[str]]:
    """Returns the addresses to add with their names, and why each of the others was rejected."""
    if not (os.path.exists(typed) or _FILE_NAME.fullmatch(typed)):  # noqa: PTH110  Path raises on a long URL.
        return {locate(typed, settings): ""}, []
    found: dict[SourceAddress, str] = {}
    rejected = []
    for number, each in enumerate(read_opml(Path(typed), encoding), start=1):
        try:
            found.setdefault(locate(each.address, settings), each.name)
        except UsageError as error:
            rejected.append(f"Feed {number} ({each.name or 'unnamed'}): {error}")
    return found, rejected


def _described(stored: Sequence[NewsSource], pauses: Mapping[int, datetime]) -> list[dict[str, object]]:
    return [
        {name: getattr(source, name) for name in (*_SHOWN, *_HEALTH)}
        | {"url": source.shown_url, "paused_until": pauses.get(source.id)}
        for source in stored
    ]


def _print_sources(stored: Sequence[NewsSource], pauses: Mapping[int, datetime]) -> None:
    rows = [("slug", "crawler", "status", "priority", "direction", "last fetch (UTC)", "address")]
    for each in stored:
        fetched = f"{each.last_fetch.astimezone(UTC):%Y-%m-%d %H:%M}" if each.last_fetch else "never"
        priority, direction = str(each.priority), each.direction or "-"
        status = each.shown_status(pauses.get(each.id))
        rows.append((each.slug, each.crawler, status, priority, direction, fetched, each.shown_url))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, source in zip(rows, [None, *stored], strict=True):
        print_line("  ".join(map(str.ljust, row, widths)).rstrip())
        for note in _notes(source, pauses.get(source.id)) if source else ():
            print_line(f"{'':<{widths[0]}}  {note}")


def _notes(source: NewsSource, paused_until: datetime | None) -> Iterator[str]:
    if source.last_error:
        yield f"failure {source.error_count}: {source.last_error}"
    if paused_until:
        until = f"{paused_until.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
        yield f"its server asked for a pause, so every crawl skips it until {until}"
    if source.status == "dead":
        yield "tried daily; Reset at /crawlers revives it; `tazzz news crawl --force` tries it now"


def work(
    *,
    workers: Annotated[int, between(1, 32)] = 8,
    limit: Annotated[int, between(1, 10**9)] = 200,
    json: JsonFlag = False,
) -> int:
    """Classify the queued posts.

    Parameters
    ----------
    workers
        The number of worker processes.
    limit
        The most posts for all the workers together.
    """
    settings = load_settings()
    url = prepare_database(settings)
    with progress_line() as show:
        result = work_on_posts(
            url,
            settings,
            workers=workers,
            limit=limit,
            on_progress=lambda now: show(f"{now.processed:,} posts"),
        )
    print_result(result, json=json)
    return int(bool(result.failed or result.workers_lost or result.llm_outage))


def retry(
    *, unclassified: Switch = False, all: Switch = False, yes: YesFlag = False, json: JsonFlag = False
) -> None:
    """Queue the parked posts again, and those that wait after a failure.

    Parameters
    ----------
    unclassified
        Also queue the finished posts that nothing could decide.
    all
        Also queue every finished post, as after a change of the rules.
    """
    scope: Scope = "all" if all else "unclassified" if unclassified else "parked"
    if all:
        confirm("Classify every post again, replacing its direction, scores and summary?", yes=yes)
    with open_database() as conn, conn.transaction():
        queued = retry_posts(conn, scope)
    print_result({"queued": queued}, json=json)


def rules(*, copy: Switch = False, yes: YesFlag = False, json: JsonFlag = False) -> None:
    """Check the file of directions, source rules and keywords, and say where it is.

    Parameters
    ----------
    copy
        First put the default rules in the home, to be edited there.
    """
    settings = load_settings()
    if copy:
        if settings.news_rules_file:
            raise UsageError("TAZZZ_NEWS_RULES_FILE is set, so a copy in the home would not be used.")
        target = private_folder(settings.home) / HOME_FILE_NAME
        if target.exists():
            confirm(f"Replace {target} with the default rules?", yes=yes)
        write_private(target, DEFAULT_RULES_FILE.read_text(encoding="utf-8"))
    path = rules_file(settings)
    loaded = load_rules(path)
    found = {
        "file": str(path),
        "directions": ", ".join(loaded.directions),
        "source_rules": len(loaded.direction_by_source),
        "keywords": sum(len(entries_of(each.keywords)) for each in loaded.directions.values()),
        "hints": sum(len(entries_of(each.hints)) for each in loaded.directions.values()),
    }
    print_result(found, json=json)
