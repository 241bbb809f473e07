"""The jobs that build, reprice, verify and check the stored cards."""

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import (
    Database,
    Pool,
    ProductSettings,
    Runner,
    one_op_job,
    report_saved_cars,
    report_table,
)
from tazzz_assets.cards.assets import card_projections
from tazzz_assets.cards.store.disk import require_free_disk
from tazzz_assets.cards.store.drain import drain_outbox
from tazzz_assets.cards.store.repricing import reprice_with
from tazzz_assets.cards.verify import reconcile


class DrainConfig(dg.Config):
    linger_seconds: float = Field(
        default=30, description="How long to wait for more work, since a new run takes seconds to start."
    )


@one_op_job(Pool.DRAIN, op_name="build_queued_cards", run_tags={"dagster/priority": "10"})
def drain_cards(context: dg.OpExecutionContext, config: DrainConfig, database: Database) -> None:
    """Builds the cards of changed cars from the outbox, and stays while changes keep coming."""
    counts = dict(drain_outbox(database, config.linger_seconds))
    context.add_output_metadata(counts)
    if counts.get("entries"):
        report_table(context, database, "card_rebuild_outbox", {"consumed": counts["entries"]})
    if counts.get("built"):
        report_table(context, database, "card_projections", counts)


@one_op_job(Pool.BACKFILL)
def verify_cards(context: dg.OpExecutionContext, runner: Runner, settings: ProductSettings) -> None:
    """Compares every stored card with a fresh build and repairs it, as `tazzz cards verify` does."""
    require_free_disk(runner.conn, settings, context.log.warning)
    result = reconcile.verify_cards(runner)
    if result.has_faults:
        context.log.warning(f"Found and repaired what could be: {result}")
        report_table(context, runner.conn, "card_projections", msgspec.to_builtins(result))
    context.add_output_metadata(msgspec.to_builtins(result))


@one_op_job(Pool.UPKEEP)
def retry_parked_cars(context: dg.OpExecutionContext, runner: Runner) -> None:
    """Builds the cards of the parked cars again, as `tazzz cards retry` does."""
    result = reconcile.retry_parked(runner)
    metadata = msgspec.to_builtins(result)
    if result.replayed > result.parked_again:
        report_table(context, runner.conn, "card_projections", metadata)
    if result.parked_again:
        raise dg.Failure(f"Parked again: {result.parked_again:,} of {result.replayed:,}.", metadata)
    context.add_output_metadata(metadata)


@one_op_job(Pool.BACKFILL)
def reprice_cars(context: dg.OpExecutionContext, runner: Runner, settings: ProductSettings) -> None:
    """Recomputes the prices that have expired or drifted, with their cards, as `tazzz rates reprice` does."""
    counts = {"repriced": reprice_with(runner, settings)}
    context.add_output_metadata(counts)
    if counts["repriced"]:
        report_saved_cars(context, counts)


check_cards = dg.define_asset_job(
    "check_cards",
    dg.AssetSelection.checks_for_assets(card_projections),
    description="Checks coverage, freshness, parity and foreign script, and changes nothing.",
)

rebuild_cards = dg.define_asset_job(
    "rebuild_cards",
    # The checks judge the whole table, which is incomplete until the last range.
    dg.AssetSelection.assets(card_projections).without_checks(),
    description="The backfill, by range of car ids. `tazzz cards rebuild` does the same for all of them.",
)
