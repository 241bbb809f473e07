"""What reads stored records again when an adapter has changed."""

import dagster as dg

from resources.dagster import Database
from sensors.runs import rest_after_cancelling, rest_after_failures, unfinished_runs
from tazzz_assets.ingest.jobs import reparse_outdated_cars
from tazzz_assets.ingest.reparse import outdated_platforms

MAX_REST_SECONDS = 3600


@dg.sensor(
    job=reparse_outdated_cars, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING
)
def adapters_changed(
    context: dg.SensorEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """Starts a re-parse while there are records that an older version of their adapter read."""
    instance, job_name = context.instance, reparse_outdated_cars.name
    if not outdated_platforms(database):
        return dg.SkipReason("Today's adapters have read every record.")
    if unfinished_runs(instance, job_name):
        return dg.SkipReason("A re-parse is under way.")
    return (
        rest_after_cancelling(instance, job_name, MAX_REST_SECONDS)
        or rest_after_failures(instance, job_name, MAX_REST_SECONDS)
        or dg.RunRequest()
    )
