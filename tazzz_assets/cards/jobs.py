import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import KIND_TAG, Database, ProductSettings, Runner
from tazzz_assets.cards.assets import card_projections
from tazzz_assets.cards.store.disk import require_free_disk
from tazzz_assets.cards.store.drain import drain_outbox
from tazzz_assets.cards.store.outbox import DRAIN_KIND
from tazzz_assets.cards.store.repricing import reprice_with
from tazzz_assets.cards.verify import reconcile

BACKFILL_KIND = "backfill"
UPKEEP_KIND = "upkeep"


class Drain(dg.Config):
    linger_seconds: float = Field(
        default=30, description="How long to wait for more work, since a new run takes seconds to start."
    )


@dg.op
def build_queued_cards(context: dg.OpExecutionContext, config: Drain, database: Database) -> None:
    context.add_output_metadata(dict(drain_outbox(database, config.linger_seconds)))


@dg.op
def compare_cards(context: dg.OpExecutionContext, runner: Runner, settings: ProductSettings) -> None:
    require_free_disk(runner.conn, settings, context.log.warning)
    result = reconcile.verify_cards(runner)
    if result.has_faults:
        context.log.warning(f"Found and repaired what could be: {result}")
    context.add_output_metadata(msgspec.to_builtins(result))


@dg.op
def replay_parked_cars(context: dg.OpExecutionContext, runner: Runner) -> None:
    result = reconcile.retry_parked(runner)
    metadata = msgspec.to_builtins(result)
    if result.parked_again:
        raise dg.Failure(f"Parked again: {result.parked_again:,} of {result.replayed:,}.", metadata)
    context.add_output_metadata(metadata)


@dg.op
def recompute_prices(context: dg.OpExecutionContext, runner: Runner, settings: ProductSettings) -> None:
    context.add_output_metadata({"repriced": reprice_with(runner, settings)})


@dg.job(run_tags={KIND_TAG: BACKFILL_KIND})
def reprice_cars() -> None:
    """Recomputes the prices that have expired or drifted, with their cards, as `tazzz rates reprice` does."""
    recompute_prices()


@dg.job(run_tags={KIND_TAG: DRAIN_KIND, "dagster/priority": "10"})
def drain_cards() -> None:
    """Builds the cards of changed cars from the outbox, and stays while changes keep coming."""
    build_queued_cards()


@dg.job(run_tags={KIND_TAG: BACKFILL_KIND})
def verify_cards() -> None:
    """Compares every stored card with a fresh build and repairs it, as `tazzz cards verify` does."""
    compare_cards()


@dg.job(run_tags={KIND_TAG: UPKEEP_KIND})
def retry_parked_cars() -> None:
    """Builds the cards of the parked cars again, as `tazzz cards retry` does."""
    replay_parked_cars()


check_cards = dg.define_asset_job(
    "check_cards",
    dg.AssetSelection.checks_for_assets(card_projections),
    description="Checks coverage, freshness, parity and foreign script, and changes nothing.",
    run_tags={KIND_TAG: UPKEEP_KIND},
)

rebuild_cards = dg.define_asset_job(
    "rebuild_cards",
    # The checks judge the whole table, which is incomplete until the last range.
    dg.AssetSelection.assets(card_projections).without_checks(),
    description="The backfill, by range of car ids. `tazzz cards rebuild` does the same for all of them.",
    run_tags={KIND_TAG: BACKFILL_KIND},
)
