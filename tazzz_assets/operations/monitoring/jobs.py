import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import KIND_TAG, Database, ProductSettings, Runner
from tazzz_assets.cards.jobs import BACKFILL_KIND, UPKEEP_KIND
from tazzz_assets.enrichment.photos.usage import queue_lost_photos
from tazzz_assets.operations.monitoring import compaction, old_data, pruning


@dg.op
def delete_old_rows(context: dg.OpExecutionContext, runner: Runner, settings: ProductSettings) -> None:
    context.add_output_metadata(pruning.prune_history(runner, settings))


@dg.job(run_tags={KIND_TAG: UPKEEP_KIND})
def prune_history() -> None:
    """Deletes old runs, events, ticks, imports, alerts and unused results. Assets keep their latest state."""
    delete_old_rows()


class PruneRequest(dg.Config):
    older_than_days: int = Field(description="What is older than this is deleted for good.")
    kinds: list[str] = Field(default=[], description=f"Any of {', '.join(old_data.Kind)}. None means all.")
    dry_run: bool = Field(default=False, description="Count what would go, and delete nothing.")


@dg.op
def delete_old_data(
    context: dg.OpExecutionContext, config: PruneRequest, runner: Runner, settings: ProductSettings
) -> None:
    kinds, before = old_data.kinds_named(config.kinds), old_data.cutoff_of(config.older_than_days)
    if config.dry_run:
        context.add_output_metadata(old_data.count_old_data(runner.conn, settings, kinds, before))
    else:
        context.add_output_metadata(old_data.prune_old_data(runner, settings, kinds, before))


@dg.job(run_tags={KIND_TAG: UPKEEP_KIND})
def prune_old_data() -> None:
    """Deletes old posts, rejected rows, inbox files and long-gone cars for good, as `tazzz prune` does."""
    delete_old_data()


@dg.op
def queue_lost(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    context.add_output_metadata({"lost_photos": queue_lost_photos(database, settings)})


@dg.job(run_tags={KIND_TAG: UPKEEP_KIND})
def find_lost_photos() -> None:
    """Queues the cars whose mirrored files are missing, as `tazzz enrich photos` does first."""
    queue_lost()


@dg.op
def recompress_frames(context: dg.OpExecutionContext, runner: Runner) -> None:
    result = compaction.compact_storage(runner)
    if result.damaged:
        context.log.warning(f"{result.damaged:,} stored frames are damaged, and were left as they are.")
    context.add_output_metadata(msgspec.to_builtins(result))


@dg.job(run_tags={KIND_TAG: BACKFILL_KIND})
def compact_storage() -> None:
    """Recompresses stored cards and source records, as `tazzz db compact` does."""
    recompress_frames()
