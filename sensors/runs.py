"""Which runs are unfinished, when a job should rest, and failing those that have died."""

import time
from itertools import takewhile

import dagster as dg

from resources.database import Connection
from resources.leases import read_leases
from resources.orchestration import Database

Status = dg.DagsterRunStatus
UNDER_WAY = [Status.STARTING, Status.STARTED, Status.CANCELING]
# A run takes its first lease only once its process has loaded the code.
FIRST_LEASE_SECONDS = 40
FIRST_REST_SECONDS = 40
COUNTED_FAILURES = 10
# Sensors are evaluated in the code server, so this is when that started.
CODE_LOADED_AT = time.time()


def unfinished_runs(instance: dg.DagsterInstance, job_name: str) -> list[dg.DagsterRun]:
    statuses = [Status.NOT_STARTED, Status.QUEUED, *UNDER_WAY]
    return list(instance.get_runs(dg.RunsFilter(job_name=job_name, statuses=statuses)))


def rest_after_failures(
    instance: dg.DagsterInstance, job_name: str, max_seconds: float
) -> dg.SkipReason | None:
    """One failure is retried at once; each further one in a row doubles the time between launches."""
    records = instance.get_run_records(dg.RunsFilter(job_name=job_name), limit=COUNTED_FAILURES)
    failures = len(list(takewhile(lambda record: record.dagster_run.status is Status.FAILURE, records)))
    if failures < 2:
        return None
    rest_seconds = min(FIRST_REST_SECONDS * 2 ** (failures - 2), max_seconds)
    left_seconds = records[0].create_timestamp.timestamp() + rest_seconds - time.time()
    if left_seconds <= 0:
        return None
    return dg.SkipReason(f"The last {failures} runs failed; the next starts in {left_seconds:.0f} s.")


def rest_after_cancelling(
    instance: dg.DagsterInstance, job_name: str, seconds: float
) -> dg.SkipReason | None:
    for record in instance.get_run_records(dg.RunsFilter(job_name=job_name), limit=1):
        left_minutes = (record.update_timestamp.timestamp() + seconds - time.time()) / 60
        if record.dagster_run.status is Status.CANCELED and left_minutes > 0:
            return dg.SkipReason(
                f"The last run was cancelled. Re-execute it to go on, or wait {left_minutes:.0f} minutes."
            )
    return None


def has_run_often(instance: dg.DagsterInstance, job_name: str, runs: int, seconds: float) -> bool:
    records = instance.get_run_records(dg.RunsFilter(job_name=job_name), limit=runs)
    return len(records) == runs and time.time() - records[-1].create_timestamp.timestamp() < seconds


def fail_dead_runs(instance: dg.DagsterInstance, conn: Connection, job_name: str | None = None) -> list[str]:
    records = instance.get_run_records(dg.RunsFilter(job_name=job_name, statuses=UNDER_WAY))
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
