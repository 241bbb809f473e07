from pathlib import Path
from typing import Any, Literal

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import KIND_TAG, ProductSettings, Runner
from tazzz_assets.cards.jobs import BACKFILL_KIND
from tazzz_assets.configurations.diet import lz4, moving
from tazzz_assets.configurations.diet.assets import slim_configurations
from tazzz_assets.configurations.diet.inventory import take_inventory
from tazzz_assets.configurations.diet.report import read_report
from tazzz_assets.configurations.diet.restore import ACCEPT_SLIM_WARNING, restore_sheets
from tazzz_assets.configurations.diet.rewrite import return_all_space
from tazzz_assets.configurations.diet.work import Work

TAGS = {KIND_TAG: BACKFILL_KIND}


class Sample(dg.Config):
    rows: int | None = Field(default=None, ge=1, description="All of them if not given.")


class Recompression(dg.Config):
    undo: bool = False


class Restoring(dg.Config):
    accept_slim: bool = Field(default=False, description=ACCEPT_SLIM_WARNING)


class ArchiveMove(dg.Config):
    direction: Literal["out", "in"]
    file: str


class Dropping(dg.Config):
    is_confirmed: bool = Field(description=moving.DROP_WARNING)


def _show(context: dg.OpExecutionContext, work: Work, result: Any) -> None:
    """On the step, and with the table's new sizes on the asset."""
    context.add_output_metadata(msgspec.to_builtins(result))
    sizes = msgspec.to_builtins(read_report(work.conn))
    context.log_event(dg.AssetObservation(slim_configurations.key, metadata=sizes))


@dg.op
def count_keys(
    context: dg.OpExecutionContext, config: Sample, runner: Runner, settings: ProductSettings
) -> None:
    work = Work(runner, settings, context.log.warning)
    _show(context, work, take_inventory(work, config.rows))


@dg.op
def recompress_text(
    context: dg.OpExecutionContext, config: Recompression, runner: Runner, settings: ProductSettings
) -> None:
    work = Work(runner, settings, context.log.warning)
    if not lz4.has_lz4(work.conn):
        work.tell(lz4.NO_LZ4)
        return
    context.log.info(str(lz4.estimate_lz4(work.conn)))
    _show(context, work, lz4.recompress(work, "pglz" if config.undo else "lz4"))


@dg.op
def rewrite_tables(context: dg.OpExecutionContext, runner: Runner, settings: ProductSettings) -> None:
    work = Work(runner, settings, context.log.warning)
    _show(context, work, return_all_space(work)._asdict())


@dg.op
def restore_text(
    context: dg.OpExecutionContext, config: Restoring, runner: Runner, settings: ProductSettings
) -> None:
    work = Work(runner, settings, context.log.warning)
    _show(context, work, result := restore_sheets(work, accepts_slim=config.accept_slim))
    if result.left_slim:
        raise dg.Failure(f"{result.left_slim:,} sheets stay slim.", msgspec.to_builtins(result))


@dg.op
def move_archive(
    context: dg.OpExecutionContext, config: ArchiveMove, runner: Runner, settings: ProductSettings
) -> None:
    work = Work(runner, settings, context.log.warning)
    move = moving.move_archive_out if config.direction == "out" else moving.move_archive_in
    _show(context, work, move(work, Path(config.file).expanduser().absolute()))


@dg.op
def delete_archive(
    context: dg.OpExecutionContext, config: Dropping, runner: Runner, settings: ProductSettings
) -> None:
    if not config.is_confirmed:
        raise dg.Failure("Nothing was changed. Set is_confirmed.")
    work = Work(runner, settings, context.log.warning)
    _show(context, work, {"returned_bytes": moving.drop_archive(work)})


diet_configurations = dg.define_asset_job(
    "diet_configurations",
    dg.AssetSelection.assets(slim_configurations),
    description="The diet, by range of rows. Run return_configuration_space after the last range.",
    run_tags=TAGS,
)


@dg.job(run_tags=TAGS)
def return_configuration_space() -> None:
    """Gives the freed space back to the operating system under a short lock, as `configs diet` does last."""
    rewrite_tables()


@dg.job(run_tags=TAGS)
def inventory_configurations() -> None:
    """Counts each key's bytes, as `tazzz configs inventory` does."""
    count_keys()


@dg.job(run_tags=TAGS)
def recompress_configurations() -> None:
    """Rewrites the text columns under lz4, or pglz again, as `tazzz configs lz4` does."""
    recompress_text()


@dg.job(run_tags=TAGS)
def restore_configurations() -> None:
    """Puts the original text back, as `tazzz configs restore` does."""
    restore_text()


@dg.job(run_tags=TAGS)
def move_configuration_archive() -> None:
    """Moves the archive out to a file or back, as `tazzz configs archive` does."""
    move_archive()


@dg.job(run_tags=TAGS)
def drop_configuration_archive() -> None:
    """Deletes the archive for good, as `tazzz configs drop-archive` does."""
    delete_archive()
