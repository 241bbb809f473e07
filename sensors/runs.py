"""Which runs are unfinished, when a job should rest, and failing those that have died."""

import time
from itertools import takewhile

import dagster as dg

from resources.dagster import Database
from resources.db.connections import Connection
from resources.db.leases import lapsed_seconds

Status = dg.DagsterRunStatus
UNDER_WAY = [Status.STARTING, Status.STARTED, Status.CANCELING]
# Dagster gives this tag to a run whose process is a child of the code server.
CODE_SERVER_TAG = ".dagster/grpc_info"
# For a run whose process nobody watches, as when its code server has been restarted.
FIRST_LEASE_SECONDS = 40
# For a watched run, on top of its lease. A frozen drain is still replaced within the minute.
LATE_RENEWAL_SECONDS = 18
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
    """Fails the runs that hold no lease although they should, and returns their ids."""
    records = instance.get_run_records(dg.RunsFilter(job_name=job_name, statuses=UNDER_WAY))
    lapses = lapsed_seconds(conn)
    start_seconds = instance.run_monitoring_start_timeout_seconds
    dead = []
    for record in records:
        run_id = record.dagster_run.run_id
        if _is_dead(record, lapses.get(run_id), start_seconds):
            # On a busy machine it may have finished since the list was read.
            for run in instance.get_runs(dg.RunsFilter(run_ids=[run_id], statuses=UNDER_WAY)):
                instance.report_run_failed(run, "The run stopped renewing its lease.")
                dead.append(run_id)
    return dead


def _is_dead(record: dg.RunRecord, lapse_seconds: float | None, start_seconds: float) -> bool:
    """Judges a run by how long ago its lease lapsed; None if it has yet to load its code and take one.

    The code server itself fails a run whose process has ended. So any other run of this code server is
    either slow or frozen, and is given the time that a busy machine needs.
    """
    updated_at = record.update_timestamp.timestamp()
    is_watched = CODE_SERVER_TAG in record.dagster_run.tags and updated_at >= CODE_LOADED_AT
    if lapse_seconds is None:
        return time.time() - updated_at >= (start_seconds if is_watched else FIRST_LEASE_SECONDS)
    return lapse_seconds >= (LATE_RENEWAL_SECONDS if is_watched else 0)


@dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def dead_runs(context: dg.SensorEvaluationContext, database: Database) -> dg.SkipReason:
    """Fails a run whose lease has lapsed, which frees its place for the next run of its kind."""
    dead = fail_dead_runs(context.instance, database)
    return dg.SkipReason(f"Failed {', '.join(dead)}." if dead else "Every run is alive.")
