"""What keeps the log of changes numbered, read by the alerts, and pruned."""

import dagster as dg

from resources.dagster import Database, ProductSettings
from sensors.runs import rest_after_failures, unfinished_runs
from tazzz_assets.audience.changes.jobs import collect_alert_matches, prune_change_log
from tazzz_assets.audience.changes.log import number_backlog
from tazzz_assets.audience.changes.matching import has_unread_changes
from tazzz_assets.audience.changes.retention import has_old_changes

MAX_REST_SECONDS = 600


# Seldom, since reading an alert brings it up to date anyway: runs only keep that step short.
@dg.sensor(
    job=collect_alert_matches, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING
)
def alerts_are_behind(
    context: dg.SensorEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """Numbers the committed changes, which needs no run, and starts one if an alert has some to read."""
    number_backlog(database)
    if not has_unread_changes(database):
        return dg.SkipReason("No alert has changes to read.")
    if unfinished_runs(context.instance, collect_alert_matches.name):
        return dg.SkipReason("Matches are being collected.")
    return (
        rest_after_failures(context.instance, collect_alert_matches.name, MAX_REST_SECONDS) or dg.RunRequest()
    )


@dg.schedule(
    job=prune_change_log, cron_schedule="50 1 * * *", default_status=dg.DefaultScheduleStatus.RUNNING
)
def daily_change_pruning(
    context: dg.ScheduleEvaluationContext, database: Database, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Prunes the log of changes, if any entry has outlived its setting."""
    if not has_old_changes(database, settings.keep_changes_days):
        return dg.SkipReason("No entry is old enough.")
    if unfinished_runs(context.instance, prune_change_log.name):
        return dg.SkipReason("The log is being pruned.")
    return dg.RunRequest()
