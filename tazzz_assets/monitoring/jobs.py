import dagster as dg

from resources.orchestration import KIND_TAG, ProductSettings, Runner
from tazzz_assets.cards.jobs import UPKEEP_KIND
from tazzz_assets.monitoring import pruning


@dg.op
def delete_old_rows(context: dg.OpExecutionContext, runner: Runner, settings: ProductSettings) -> None:
    context.add_output_metadata(pruning.prune_history(runner, settings))


@dg.job(run_tags={KIND_TAG: UPKEEP_KIND})
def prune_history() -> None:
    """Deletes old runs, events, ticks, imports and alerts. Each asset keeps its latest state."""
    delete_old_rows()
