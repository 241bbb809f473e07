from typing import Literal

import dagster as dg
import msgspec

from resources.dagster import KIND_TAG, Database, ProductSettings
from resources.db.connections import database_url
from tazzz_assets.search.platforms.overview import summarise_platforms
from tazzz_assets.search.platforms.robots import check_robots
from tazzz_assets.search.platforms.state import (
    disable_platform,
    enable_platform,
    platform_state,
    resume_platform,
)


class SwitchConfig(dg.Config):
    platform: str
    action: Literal["enable", "disable", "resume"]
    # For `enable`, as the command's options.
    base_url: str | None = None
    requests_per_second: float | None = None
    reset: bool = False


@dg.op
def switch(
    context: dg.OpExecutionContext, config: SwitchConfig, database: Database, settings: ProductSettings
) -> None:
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


# A kind of its own: turning a platform off must not wait for other work.
@dg.job(run_tags={KIND_TAG: "platforms"})
def switch_platform() -> None:
    """Enables, disables or resumes a platform, as `tazzz platforms` does."""
    switch()
