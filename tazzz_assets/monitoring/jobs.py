import dagster as dg
import msgspec

from resources.orchestration import KIND_TAG, ProductSettings, Runner
from tazzz_assets.cards.jobs import BACKFILL_KIND, UPKEEP_KIND
from tazzz_assets.monitoring import compaction, pruning


@dg.op
def delete_old_rows(context: dg.OpExecutionContext, runner: Runner, settings: ProductSettings) -> None:
    context.add_output_metadata(pruning.prune_history(runner, settings))


@dg.job(run_tags={KIND_TAG: UPKEEP_KIND})
def prune_history() -> None:
    """Deletes old runs, events, ticks, imports and alerts. Each asset keeps its latest state."""
    delete_old_rows()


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
