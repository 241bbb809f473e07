"""The schedules that check, reconcile and prune. Their times are UTC."""

import dagster as dg

from resources.dagster import Database, ProductSettings
from sensors.cards import INACTIVE
from sensors.runs import unfinished_runs
from tazzz_assets.cards.jobs import check_cards, rebuild_cards, verify_cards
from tazzz_assets.cards.store.versions import is_builder_active
from tazzz_assets.cards.verify.checks import checked_state
from tazzz_assets.catalog.changes import has_changes
from tazzz_assets.catalog.jobs import prune_catalog_changes
from tazzz_assets.enrichment.photos.usage import has_mirrored_photos
from tazzz_assets.listings.storage import next_car_ids
from tazzz_assets.operations.monitoring.jobs import find_lost_photos, prune_history
from tazzz_assets.operations.monitoring.pruning import has_old_history

RUNNING = dg.DefaultScheduleStatus.RUNNING
CHECKED_STATE_TAG = "tazzz/checked_state"
UNDER_WAY = dg.SkipReason("The last run has not ended.")


@dg.schedule(job=verify_cards, cron_schedule="30 0 * * 0", default_status=RUNNING)
def weekly_reconcile(
    context: dg.ScheduleEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """Compares every card with a fresh build, even after a week without changes: damage leaves no trace."""
    return _obstacle(context, database, verify_cards.name) or dg.RunRequest()


@dg.schedule(job=check_cards, cron_schedule="17 * * * *", default_status=RUNNING)
def hourly_card_checks(
    context: dg.ScheduleEvaluationContext, database: Database, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Runs the asset checks, if anything that they judge has changed since they last ran."""
    if obstacle := _obstacle(context, database, check_cards.name):
        return obstacle
    if unfinished_runs(context.instance, rebuild_cards.name):
        return dg.SkipReason("A backfill is under way.")
    state = checked_state(database, settings.alert_lag_seconds)
    succeeded = dg.RunsFilter(job_name=check_cards.name, statuses=[dg.DagsterRunStatus.SUCCESS])
    if any(run.tags.get(CHECKED_STATE_TAG) == state for run in context.instance.get_runs(succeeded, limit=1)):
        return dg.SkipReason("Nothing has changed since the last checks.")
    return dg.RunRequest(tags={CHECKED_STATE_TAG: state})


@dg.schedule(job=prune_history, cron_schedule="40 1 * * *", default_status=RUNNING)
def daily_pruning(
    context: dg.ScheduleEvaluationContext, database: Database, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Deletes the history that has outlived its setting, if there is any."""
    if unfinished_runs(context.instance, prune_history.name):
        return UNDER_WAY
    return dg.RunRequest() if has_old_history(database, settings) else dg.SkipReason("Nothing is old enough.")


@dg.schedule(job=prune_catalog_changes, cron_schedule="47 * * * *", default_status=RUNNING)
def hourly_catalog_pruning(
    context: dg.ScheduleEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """Prunes the log that the API's column indexes follow, unless it is empty."""
    if unfinished_runs(context.instance, prune_catalog_changes.name):
        return UNDER_WAY
    return dg.RunRequest() if has_changes(database) else dg.SkipReason("No car has changed.")


@dg.schedule(job=find_lost_photos, cron_schedule="50 3 * * *", default_status=RUNNING)
def daily_photo_check(
    context: dg.ScheduleEvaluationContext, database: Database, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Looks for mirrored photos whose files are missing, so that they are fetched before a visitor asks."""
    if not (settings.photo_mirror and has_mirrored_photos(database)):
        return dg.SkipReason("TAZZZ_PHOTO_MIRROR is off, or no photo is mirrored yet.")
    return UNDER_WAY if unfinished_runs(context.instance, find_lost_photos.name) else dg.RunRequest()


def _obstacle(
    context: dg.ScheduleEvaluationContext, database: Database, job_name: str
) -> dg.SkipReason | None:
    if not next_car_ids(database, after_id=-1, limit=1):
        return dg.SkipReason("There are no cars.")
    if not is_builder_active(database):
        return INACTIVE
    return UNDER_WAY if unfinished_runs(context.instance, job_name) else None
