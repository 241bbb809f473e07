"""Which runs are unfinished, and failing those that have died."""

import time

import dagster as dg

from resources.database import Connection
from resources.leases import read_leases
from resources.orchestration import Database

Status = dg.DagsterRunStatus
UNDER_WAY = [Status.STARTING, Status.STARTED, Status.CANCELING]
# A run takes its first lease only once its process has loaded the code.
FIRST_LEASE_SECONDS = 40


def unfinished_runs(instance: dg.DagsterInstance, job_name: str) -> list[dg.DagsterRun]:
    statuses = [Status.NOT_STARTED, Status.QUEUED, *UNDER_WAY]
    return list(instance.get_runs(dg.RunsFilter(job_name=job_name, statuses=statuses)))


def fail_dead_runs(instance: dg.DagsterInstance, conn: Connection) -> list[str]:
    records = instance.get_run_records(dg.RunsFilter(statuses=UNDER_WAY))
    leases = read_leases(conn)
    dead = []
    for record in records:
        is_starting = time.time() - record.update_timestamp.timestamp() < FIRST_LEASE_SECONDS
        if not leases.get(record.dagster_run.run_id, is_starting):
            instance.report_run_failed(record.dagster_run, "The run stopped renewing its lease.")
            dead.append(record.dagster_run.run_id)
    return dead


@dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def dead_runs(context: dg.SensorEvaluationContext, database: Database) -> dg.SkipReason:
    """Fails a run whose lease has lapsed, which frees its place for the next run of its kind."""
    dead = fail_dead_runs(context.instance, database)
    return dg.SkipReason(f"Failed {', '.join(dead)}." if dead else "Every run is alive.")
