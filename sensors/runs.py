"""The sensor that fails dead runs. A run is alive while it renews its lease, whatever its status says."""

import time

import dagster as dg

from resources.dagster import CODE_SERVER_TAG, Database
from resources.db.connections import Connection
from resources.db.leases import lapsed_seconds

Status = dg.DagsterRunStatus
UNDER_WAY = [Status.STARTING, Status.STARTED, Status.CANCELING]
# A run gets this long to take its lease if nobody watches its process, as after a code server's restart.
FIRST_LEASE_SECONDS = 40
# A watched run may renew this late. A frozen drain is still replaced within the minute.
LATE_RENEWAL_SECONDS = 18
# Sensors are evaluated in the code server, so this is when that started.
CODE_LOADED_AT = time.time()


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
    """Returns whether the run is dead. `lapse_seconds` is None if it has yet to take a lease.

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
    """Fails a run whose lease has lapsed, which frees its pool for the next run."""
    dead = fail_dead_runs(context.instance, database)
    return dg.SkipReason(f"Failed {', '.join(dead)}." if dead else "Every run is alive.")
