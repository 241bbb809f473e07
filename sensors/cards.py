"""What starts the drain and the backfill."""

import dagster as dg

from resources.orchestration import Database
from sensors.runs import unfinished_runs
from tazzz_assets.cards.assets import ID_RANGES
from tazzz_assets.cards.health import coverage_by_range
from tazzz_assets.cards.jobs import drain_cards, rebuild_cards
from tazzz_assets.cards.outbox import lag_seconds
from tazzz_assets.cards.versions import is_builder_active

RUNNING = dg.DefaultSensorStatus.RUNNING
INACTIVE = dg.SkipReason("Another version of the card builder is the active one.")


@dg.sensor(job=drain_cards, minimum_interval_seconds=5, default_status=RUNNING)
def outbox_has_work(context: dg.SensorEvaluationContext, database: Database) -> dg.RunRequest | dg.SkipReason:
    """Starts the drain when the outbox has entries and no drain is queued or running."""
    if lag_seconds(database) is None:
        return dg.SkipReason("The outbox is empty.")
    if not is_builder_active(database):
        return INACTIVE
    if unfinished_runs(context.instance, drain_cards.name):
        return dg.SkipReason("A drain is under way.")
    return dg.RunRequest()


@dg.sensor(job=rebuild_cards, minimum_interval_seconds=30, default_status=RUNNING)
def cards_need_backfill(
    context: dg.SensorEvaluationContext, database: Database
) -> dg.SensorResult | dg.SkipReason:
    """Backfills the ranges whose cards are missing or were built by another version of the builder."""
    if not is_builder_active(database):
        return INACTIVE
    if unfinished_runs(context.instance, rebuild_cards.name):
        return dg.SkipReason("A backfill is under way.")
    keys = [id_range.key for id_range, coverage in coverage_by_range(database).items() if coverage.neglected]
    if not keys:
        return dg.SkipReason("Every card is current or queued.")
    return dg.SensorResult(
        run_requests=[dg.RunRequest(partition_key=key) for key in keys],
        dynamic_partitions_requests=[dg.AddDynamicPartitionsRequest(ID_RANGES, keys)],
    )
