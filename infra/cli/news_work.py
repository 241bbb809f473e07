"""`tazzz news work`, `news retry` and `news rules`."""

from typing import Annotated

from cyclopts import Parameter, validators

from infra.cli.common import JsonFlag, Switch, YesFlag, confirm, open_database, print_result, progress_line
from infra.database import prepare_database
from resources.errors import UsageError
from resources.files.home import private_folder, write_private
from resources.settings import load_settings
from tazzz_assets.news.processing.posts import Scope, retry_posts
from tazzz_assets.news.processing.rules import (
    DEFAULT_RULES_FILE,
    HOME_FILE_NAME,
    entries_of,
    load_rules,
    rules_file,
)
from tazzz_assets.news.processing.work import work_on_posts


def work(
    *,
    workers: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=32))] = 8,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=10**9))] = 200,
    json: JsonFlag = False,
) -> int:
    """Classify the queued posts.

    Parameters
    ----------
    workers
        How many processes.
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
        Also the finished posts that nothing could decide.
    all
        Also every finished post, as after a change of the rules.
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
