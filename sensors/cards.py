"""What starts the drain and the backfill."""

import time

import dagster as dg

from resources.dagster import Database, ProductSettings
from sensors.runs import fail_dead_runs, rest_after_cancelling, rest_after_failures, unfinished_runs
from tazzz_assets.cards.assets import ID_RANGES
from tazzz_assets.cards.jobs import drain_cards, rebuild_cards
from tazzz_assets.cards.store.disk import disk_shortage
from tazzz_assets.cards.store.outbox import lag_seconds
from tazzz_assets.cards.store.versions import is_builder_active
from tazzz_assets.cards.verify.health import coverage_by_range, upheaval_mark

RUNNING = dg.DefaultSensorStatus.RUNNING
INACTIVE = dg.SkipReason("Another version of the card builder is the active one.")
# Short, since a change must be stored within a minute of the fault's end.
MAX_DRAIN_REST_SECONDS = 15
MAX_BACKFILL_REST_SECONDS = 3600
# A look reads every car and card. After one that found nothing, 480,000 cards earn 8 minutes' rest.
CARDS_PER_SECOND_OF_REST = 1000
RESTING = "resting"


@dg.sensor(job=drain_cards, minimum_interval_seconds=5, default_status=RUNNING)
def outbox_has_work(context: dg.SensorEvaluationContext, database: Database) -> dg.RunRequest | dg.SkipReason:
    """Starts the drain when the outbox has entries and no drain is queued or running."""
    if lag_seconds(database) is None:
        return dg.SkipReason("The outbox is empty.")
    if not is_builder_active(database):
        return INACTIVE
    fail_dead_runs(context.instance, database, drain_cards.name)  # Sooner than the sensor dead_runs would.
    if unfinished_runs(context.instance, drain_cards.name):
        return dg.SkipReason("A drain is under way.")
    return rest_after_failures(context.instance, drain_cards.name, MAX_DRAIN_REST_SECONDS) or dg.RunRequest()


@dg.sensor(job=rebuild_cards, minimum_interval_seconds=30, default_status=RUNNING)
def cards_need_backfill(
    context: dg.SensorEvaluationContext, database: Database, settings: ProductSettings
) -> dg.SensorResult | dg.SkipReason:
    """Backfills the ranges whose cards are missing or were built by another version of the builder.

    It starts one range at a time, so that cancelling one run stops the backfill.
    """
    if not is_builder_active(database):
        return INACTIVE
    if rest := _backfill_rest(context.instance):
        return rest
    mark = upheaval_mark(database)
    match (context.cursor or "").split():
        case [word, until, seen] if (word, seen) == (RESTING, mark) and time.time() < float(until):
            return dg.SkipReason("Every card was current or queued at the last look.")
    coverage = coverage_by_range(database)
    neglected = {each.key: found.neglected for each, found in coverage.items()}
    keys = [key for key, cards in neglected.items() if cards]
    if not keys:
        rest_seconds = sum(found.cards for found in coverage.values()) // CARDS_PER_SECOND_OF_REST
        context.update_cursor(f"{RESTING} {time.time() + rest_seconds} {mark}")
        return dg.SkipReason("Every card is current or queued.")
    if shortage := disk_shortage(settings, sum(neglected.values())):
        return dg.SkipReason(shortage)
    # In turn, so that a range that keeps failing does not hold up those after it.
    key = next((each for each in keys if each > (context.cursor or "")), keys[0])
    return dg.SensorResult(
        run_requests=[dg.RunRequest(partition_key=key)],
        dynamic_partitions_requests=[dg.AddDynamicPartitionsRequest(ID_RANGES, keys)],
        cursor=key,
    )


def _backfill_rest(instance: dg.DagsterInstance) -> dg.SkipReason | None:
    if unfinished_runs(instance, rebuild_cards.name):
        return dg.SkipReason("A backfill is under way.")
    cancelled = rest_after_cancelling(instance, rebuild_cards.name, MAX_BACKFILL_REST_SECONDS)
    return cancelled or rest_after_failures(instance, rebuild_cards.name, MAX_BACKFILL_REST_SECONDS)
