"""What starts the enrichers."""

import dagster as dg

from resources.dagster import Database, ProductSettings
from sensors.runs import has_run_often, rest_after_cancelling, rest_after_failures, unfinished_runs
from tazzz_assets.enrichment.jobs import ENRICHERS_BY_JOB, enrichment_jobs
from tazzz_assets.enrichment.queue import follow_settings, has_work

# Starting a run costs seconds of CPU, so a steady trickle of changes is gathered into fewer of them.
MAX_RUNS, IN_SECONDS = 3, 90
MAX_REST_SECONDS = 3600


@dg.sensor(jobs=enrichment_jobs, minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def cars_need_enriching(
    context: dg.SensorEvaluationContext, database: Database, settings: ProductSettings
) -> list[dg.RunRequest] | dg.SkipReason:
    """Starts exactly the enrichers that have cars waiting, or whose inputs have changed."""
    follow_settings(database, settings)
    requests, waits = [], []
    for job_name, enrichers in ENRICHERS_BY_JOB.items():
        due = [dg.AssetKey(each.name) for each in enrichers if has_work(database, each, settings)]
        if not due:
            continue
        if wait := _reason_to_wait(context.instance, job_name):
            waits.append(f"{job_name}: {wait.skip_message}")
        else:
            requests.append(dg.RunRequest(job_name=job_name, asset_selection=due))
    return requests or dg.SkipReason(" ".join(waits) or "No enricher has work.")


def _reason_to_wait(instance: dg.DagsterInstance, job_name: str) -> dg.SkipReason | None:
    if unfinished_runs(instance, job_name):
        return dg.SkipReason("A run is under way.")
    if has_run_often(instance, job_name, MAX_RUNS, IN_SECONDS):
        return dg.SkipReason("Changes are being gathered for the next run.")
    cancelled = rest_after_cancelling(instance, job_name, MAX_REST_SECONDS)
    return cancelled or rest_after_failures(instance, job_name, MAX_REST_SECONDS)
