"""The schedule that observes the disk, the database's size and the capacity."""

import dagster as dg

from resources.dagster import Database
from sensors.runs import unfinished_runs
from tazzz_assets.listings.storage import next_car_ids
from tazzz_assets.operations.monitoring.host.assets import observe_host


@dg.schedule(job=observe_host, cron_schedule="25 3,15 * * *", default_status=dg.DefaultScheduleStatus.RUNNING)
def host_observation(
    context: dg.ScheduleEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """Once in the night and once among the day's visitors, UTC."""
    if not next_car_ids(database, after_id=-1, limit=1):
        return dg.SkipReason("There are no cars.")
    if unfinished_runs(context.instance, observe_host.name):
        return dg.SkipReason("The last run has not ended.")
    return dg.RunRequest()
