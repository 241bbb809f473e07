"""The commands of `tazzz platforms`."""

from collections.abc import Callable, Sequence
from datetime import UTC
from typing import Annotated

from cyclopts import Parameter

from infra.cli.common import (
    JsonFlag,
    NeedlessYes,
    Switch,
    open_database,
    print_aside,
    print_json,
    print_line,
    progress_line,
)
from resources.db.connections import Connection, database_url
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.search.fetching.proxies import check_proxies, configured_proxies, proxy_health
from tazzz_assets.search.fetching.robots import check_robots
from tazzz_assets.search.fetching.state import (
    PlatformSummary,
    disable_platform,
    enable_platform,
    live_platforms,
    platform_state,
    resume_platform,
    stray_settings,
    summarise_platforms,
)

Platform = Annotated[str, Parameter(name="PLATFORM", help="The code of a platform, such as encar.")]


def list_platforms(*, check: Switch = False, json: JsonFlag = False) -> None:
    """List each platform's state, address and rate, and the proxies' health.

    Parameters
    ----------
    check
        Check the proxies now.
    """
    settings = load_settings()
    with open_database() as conn, progress_line():
        summaries = summarise_platforms(conn, settings)
        proxies = check_proxies(conn, settings) if check else proxy_health(conn, configured_proxies(settings))
    _warn_of_strays()
    if json:
        print_json({"platforms": summaries, "proxies": proxies})
        return
    _print_platforms(summaries)
    for proxy in proxies:
        health = "healthy" if proxy.is_healthy else "down"
        print_line(f"proxy {proxy.name}  {health}  {proxy.last_fault or ''}".rstrip())


def enable(
    *platforms: Platform,
    base_url: str | None = None,
    requests_per_second: float | None = None,
    reset: Switch = False,
    yes: NeedlessYes = False,
    json: JsonFlag = False,
) -> None:
    """Let searches call these platforms.

    Each remembers the address that it was enabled for. The command reads each site's robots.txt, and says
    if that bars the paths that searches ask for.

    Parameters
    ----------
    base_url
        Call this address, whatever the settings say.
    requests_per_second
        Keep to this rate, whatever the settings say.
    reset
        Forget the stored address and rate. Without a base URL setting, that means the real site.
    """
    if base_url is not None and len(platforms) > 1:
        raise UsageError("--base-url takes one platform at a time.")
    settings = load_settings()
    _warn_of_strays()
    changed = _switch(
        platforms,
        lambda conn, platform: enable_platform(
            conn, settings, platform, base_url=base_url, requests_per_second=requests_per_second, reset=reset
        ),
    )
    with open_database() as conn, progress_line():
        states = [platform_state(conn, each.platform) for each in changed]
        robots = check_robots(database_url(settings), settings, states)
    _report(changed, json=json, robots=robots)
    for notice in (notice for each in robots for notice in each.notices):
        print_line(notice, is_aside=json)


def disable(*platforms: Platform, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Stop calling these platforms, and keep their stored cars."""
    _report(_switch(platforms, disable_platform), json=json)


def resume(*platforms: Platform, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Lift these platforms' suspensions."""
    _report(_switch(platforms, resume_platform), json=json)


def _switch(typed: Sequence[str], change: Callable[[Connection, str], None]) -> list[PlatformSummary]:
    platforms = [each for text in typed for each in text.lower().replace(",", " ").split()]
    if not platforms:
        raise UsageError(f"Name at least one of {', '.join(live_platforms())}.")
    with open_database() as conn, conn.transaction():
        for platform in platforms:
            change(conn, platform)
        return [each for each in summarise_platforms(conn, load_settings()) if each.platform in platforms]


def _report(changed: Sequence[PlatformSummary], *, json: bool, **more: object) -> None:
    if json:
        print_json({"platforms": changed, **more})
    else:
        _print_platforms(changed)


def _print_platforms(summaries: Sequence[PlatformSummary]) -> None:
    for each in summaries:
        place = ", ".join(each.hosts) + (" (the real site)" if each.is_real_site else "")
        print_line(f"{each.platform:<12} {each.status:<10} {each.requests_per_second:>5g}/s  {place}")
        if each.reason:
            until = each.suspended_until
            end = f"{until.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC" if until else "it is resumed"
            print_line(f"{'':<12} until {end}: {each.reason}")


def _warn_of_strays() -> None:
    for variable in stray_settings(load_settings()):
        print_aside(f"{variable} names no platform, and is ignored.")
