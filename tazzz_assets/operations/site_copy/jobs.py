from pathlib import Path

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import KIND_TAG, ProductSettings, Runner
from tazzz_assets.operations.site_copy.copying import copy_site
from tazzz_assets.operations.site_copy.site_map import read_map
from tazzz_assets.operations.site_copy.wording import fault_lines, plan_lines


class Site(dg.Config):
    # Dagster stores and shows a run's config, so the URL itself has no place in it.
    url_file: str = Field(
        description="A file on this server that holds the source's URL. Not the URL itself."
    )
    map_file: str | None = Field(default=None, description="A TOML or JSON map on this server.")
    dry_run: bool = Field(
        default=True, description="Show the plan and what would be rejected; write nothing."
    )
    max_retired_share: float | None = Field(
        default=None, ge=0, le=1, description="For this run, in place of TAZZZ_MAX_RETIRED_SHARE."
    )


@dg.op
def copy_tables(
    context: dg.OpExecutionContext, config: Site, runner: Runner, settings: ProductSettings
) -> None:
    share = config.max_retired_share
    report = copy_site(
        runner,
        _read_url(config.url_file),
        read_map(Path(config.map_file).expanduser() if config.map_file else None),
        max_retired_share=settings.max_retired_share if share is None else share,
        is_dry_run=config.dry_run,
        on_plan=lambda plan: context.log.info("\n".join(plan_lines(plan))),
    )
    if faults := "\n".join(fault_lines(report)):
        context.log.warning(faults)
    if report.not_retired:
        raise dg.Failure(f"No car was retired: {report.not_retired}.", msgspec.to_builtins(report))
    context.add_output_metadata(msgspec.to_builtins(report))


@dg.job(run_tags={KIND_TAG: "import"})
def copy_existing_site() -> None:
    """Copies an existing site's cars and spec sheets, as `tazzz import --from-db` does."""
    copy_tables()


def _read_url(url_file: str) -> str:
    try:
        return Path(url_file).expanduser().read_text(encoding="utf-8-sig")
    except (OSError, ValueError):
        pass  # Raised outside, since Dagster prints an error's context, and a URL may stand for the name.
    raise dg.Failure("url_file must name a readable UTF-8 file that holds the source's URL.")
