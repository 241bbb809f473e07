from typing import Literal

import dagster as dg
import msgspec

from resources.orchestration import KIND_TAG, Database, ProductSettings
from tazzz_assets.search.platforms.overview import summarise_platforms
from tazzz_assets.search.platforms.state import disable_platform, enable_platform, resume_platform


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
    else:
        (disable_platform if config.action == "disable" else resume_platform)(database, config.platform)
    summaries = summarise_platforms(database, settings)
    context.add_output_metadata({each.platform: msgspec.to_builtins(each) for each in summaries})


# A kind of its own: turning a platform off must not wait for other work.
@dg.job(run_tags={KIND_TAG: "platforms"})
def switch_platform() -> None:
    """Enables, disables or resumes a platform, as `tazzz platforms` does."""
    switch()
