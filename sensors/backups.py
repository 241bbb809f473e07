"""The schedule of backups."""

import dagster as dg

from resources.dagster import Database, ProductSettings
from sensors.runs import unfinished_runs
from sensors.upkeep import RUNNING, UNDER_WAY
from tazzz_assets.operations.backups.jobs import back_up_database
from tazzz_assets.operations.backups.records import is_backup_due


@dg.schedule(job=back_up_database, cron_schedule="5 * * * *", default_status=RUNNING)
def daily_backup(
    context: dg.ScheduleEvaluationContext, database: Database, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Looks every hour, so that a backup that failed or was missed is made up for the same day."""
    if not settings.backup_schedule:
        return dg.SkipReason("TAZZZ_BACKUP_SCHEDULE is off.")
    if unfinished_runs(context.instance, back_up_database.name):
        return UNDER_WAY
    if not is_backup_due(database, settings):
        return dg.SkipReason("Today's backup is done or out of tries, or there are no cars.")
    return dg.RunRequest()
