"""The jobs that switch platforms, check proxies, start saved searches and recheck cars."""

from typing import Literal

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import (
    Database,
    Pool,
    ProductSettings,
    one_op_job,
    report_saved_cars,
)
from resources.db.connections import database_url
from tazzz_assets.search.fetching.gateway import Gateway
from tazzz_assets.search.fetching.proxies import check_proxies
from tazzz_assets.search.fetching.robots import check_robots
from tazzz_assets.search.fetching.state import (
    disable_platform,
    enable_platform,
    platform_state,
    resume_platform,
    summarise_platforms,
)
from tazzz_assets.search.upkeep import rechecks
from tazzz_assets.search.upkeep.rechecks import forget_scans
from tazzz_assets.search.upkeep.saved import start_due, start_saved


class RecheckConfig(dg.Config):
    rescan: bool = Field(default=False, description="Scan the cars now, and do not go on from the last scan.")


class SavedSearchConfig(dg.Config):
    name: str


# It has a pool of its own: it mostly waits, for minutes, and other work must not wait with it.
@one_op_job(Pool.RECHECK, op_name="recheck")
def recheck_cars(
    context: dg.OpExecutionContext, config: RecheckConfig, database: Database, settings: ProductSettings
) -> None:
    """Retires the cars that are confirmed gone, and asks for the longest unseen, after every visitor."""
    if config.rescan:
        forget_scans(database)
    with Gateway(database_url(settings), settings) as gateway:
        results = rechecks.recheck_cars(database, settings, gateway)
    metadata = msgspec.to_builtins(results)
    counts = {name: sum(getattr(each, name) for each in results.values()) for name in ("fetched", "gone")}
    if any(counts.values()):
        report_saved_cars(context, counts)
    if stops := [f"{code}: {each.stopped_because}" for code, each in results.items() if each.stopped_because]:
        raise dg.Failure(f"Rechecks stopped. {'; '.join(stops)}", metadata)
    context.add_output_metadata(metadata)


@one_op_job(Pool.PLATFORMS, op_name="open_saved_search")
def start_saved_search(
    context: dg.OpExecutionContext, config: SavedSearchConfig, database: Database, settings: ProductSettings
) -> None:
    """Starts a saved search now. It then runs as `live_search`."""
    with database.transaction():
        session_id = start_saved(database, settings, config.name)
    context.add_output_metadata({"search": session_id})


class SwitchConfig(dg.Config):
    platform: str
    action: Literal["enable", "disable", "resume"]
    # The rest are the options of `tazzz platforms enable`.
    base_url: str | None = None
    requests_per_second: float | None = None
    reset: bool = False


# It has a pool of its own: turning a platform off must not wait for other work.
@one_op_job(Pool.PLATFORMS, op_name="switch")
def switch_platform(
    context: dg.OpExecutionContext, config: SwitchConfig, database: Database, settings: ProductSettings
) -> None:
    """Enables, disables or resumes a platform, as `tazzz platforms` does."""
    if config.action == "enable":
        options = config.model_dump(exclude={"platform", "action"})
        enable_platform(database, settings, config.platform, **options)
        (robots,) = check_robots(
            database_url(settings), settings, [platform_state(database, config.platform)]
        )
        for notice in robots.notices:
            context.log.warning(notice)
        context.add_output_metadata({"robots": msgspec.to_builtins(robots)})
    else:
        (disable_platform if config.action == "disable" else resume_platform)(database, config.platform)
    summaries = summarise_platforms(database, settings)
    context.add_output_metadata({each.platform: msgspec.to_builtins(each) for each in summaries})


@one_op_job(Pool.PLATFORMS)
def start_due_searches(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    """Starts the saved searches that are due. Each then runs as `live_search`."""
    with database.transaction():
        started = start_due(database, settings)
    context.add_output_metadata({"started": started})


@one_op_job(Pool.PROXIES)
def check_proxy_health(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    """Checks each proxy, so that searches avoid those that are down."""
    health = check_proxies(database, settings)
    context.add_output_metadata({"healthy": sum(each.is_healthy for each in health), "proxies": len(health)})
