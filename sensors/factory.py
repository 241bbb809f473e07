"""The one way to define a sensor or a schedule that launches runs.

Its function only decides whether work is due. The factory then holds a run back while the job is under
way, was just cancelled, or keeps failing.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import getdoc
from itertools import takewhile
from typing import Any, TypeAlias

import dagster as dg

from resources.dagster import Database, ProductSettings
from resources.db.connections import Connection
from resources.settings import Settings

Status = dg.DagsterRunStatus
UNFINISHED = [Status.NOT_STARTED, Status.QUEUED, Status.STARTING, Status.STARTED, Status.CANCELING]
FIRST_BACKOFF_SECONDS = 40
COUNTED_FAILURES = 10


@dataclass(frozen=True)
class Tick:
    """What a sensor or a schedule may read to decide."""

    conn: Connection
    settings: Settings
    instance: dg.DagsterInstance
    cursor: str | None = None


# A function returns why nothing is due, or the runs that are.
Decision: TypeAlias = str | dg.RunRequest | list[dg.RunRequest]


@dataclass(frozen=True, kw_only=True)
class LaunchPolicy:
    """Says when a job that is due may not start yet. A job with an unfinished run never may."""

    # One failure is retried at once. Each further one in a row doubles the wait, up to this.
    max_backoff_seconds: float = 0
    # Whether cancelling a run keeps the job from starting again for `max_backoff_seconds`.
    pauses_after_cancel: bool = False
    # Other jobs that must have no unfinished run.
    waits_for: Sequence[str] = ()
    # At most so many runs start in so many seconds, so that a trickle of work is gathered.
    rate_limit: tuple[int, float] | None = None

    def reason_to_wait(self, instance: dg.DagsterInstance, job_name: str) -> str | None:
        for name in (job_name, *self.waits_for):
            if instance.get_runs(dg.RunsFilter(job_name=name, statuses=UNFINISHED), limit=1):
                return f"A run of {name} is under way."
        records = instance.get_run_records(dg.RunsFilter(job_name=job_name), limit=COUNTED_FAILURES)
        if not records:
            return None
        return self._rate_limit(records) or self._pause(records[0]) or self._backoff(records)

    def _rate_limit(self, records: Sequence[dg.RunRecord]) -> str | None:
        if self.rate_limit is None:
            return None
        runs, seconds = self.rate_limit
        if len(records) >= runs and time.time() - records[runs - 1].create_timestamp.timestamp() < seconds:
            return "Work is being gathered for the next run."
        return None

    def _pause(self, last: dg.RunRecord) -> str | None:
        left_minutes = (last.update_timestamp.timestamp() + self.max_backoff_seconds - time.time()) / 60
        if self.pauses_after_cancel and last.dagster_run.status is Status.CANCELED and left_minutes > 0:
            return f"The last run was cancelled. Re-execute it to go on, or wait {left_minutes:.0f} minutes."
        return None

    def _backoff(self, records: Sequence[dg.RunRecord]) -> str | None:
        failures = len(list(takewhile(lambda record: record.dagster_run.status is Status.FAILURE, records)))
        seconds = min(FIRST_BACKOFF_SECONDS * 2 ** (failures - 2), self.max_backoff_seconds)
        left_seconds = records[0].create_timestamp.timestamp() + seconds - time.time()
        if failures >= 2 and left_seconds > 0:
            return f"The last {failures} runs failed; the next starts in {left_seconds:.0f} s."
        return None


def work_sensor(
    *jobs: Any, every_seconds: int, policy: LaunchPolicy, checks_runs_first: bool = False
) -> Callable[[Callable[[Tick], Decision | dg.SensorResult]], dg.SensorDefinition]:
    """Turns a function that decides into a running sensor with the function's name and docstring.

    With `checks_runs_first` the function is called only when the first job may start. That suits a costly
    decision, and one that returns a `SensorResult`, which is passed on without asking the policy.
    """

    def define(decide: Callable[[Tick], Decision | dg.SensorResult]) -> dg.SensorDefinition:
        @dg.sensor(
            name=decide.__name__,
            description=getdoc(decide),
            jobs=jobs,
            minimum_interval_seconds=every_seconds,
            default_status=dg.DefaultSensorStatus.RUNNING,
        )
        def evaluate(
            context: dg.SensorEvaluationContext, database: Database, settings: ProductSettings
        ) -> list[dg.RunRequest] | dg.SkipReason | dg.SensorResult:
            if checks_runs_first and (reason := policy.reason_to_wait(context.instance, jobs[0].name)):
                return dg.SkipReason(reason)
            decision = decide(Tick(database, settings, context.instance, context.cursor))
            if isinstance(decision, dg.SensorResult):
                return decision
            return _admit(decision, policy, context.instance, jobs[0].name)

        return evaluate

    return define


def work_schedule(
    job: Any, cron: str, *, policy: LaunchPolicy | None = None, timezone: str = "UTC"
) -> Callable[[Callable[[Tick], Decision]], dg.ScheduleDefinition]:
    """Turns a function that decides into a running schedule with the function's name and docstring."""

    def define(decide: Callable[[Tick], Decision]) -> dg.ScheduleDefinition:
        @dg.schedule(
            name=decide.__name__,
            description=getdoc(decide),
            job=job,
            cron_schedule=cron,
            execution_timezone=timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
        def evaluate(
            context: dg.ScheduleEvaluationContext, database: Database, settings: ProductSettings
        ) -> list[dg.RunRequest] | dg.SkipReason:
            decision = decide(Tick(database, settings, context.instance))
            return _admit(decision, policy or LaunchPolicy(), context.instance, job.name)

        return evaluate

    return define


def run_if(is_due: object, otherwise: str) -> Decision:
    """Returns a request for one run if work is due, and else the reason to skip."""
    return dg.RunRequest() if is_due else otherwise


def partition_sensor(
    name: str, partitions: str, list_keys: Callable[[Connection], list[str]], every_seconds: int
) -> dg.SensorDefinition:
    """Returns a sensor that adds dynamic partitions as a table grows."""

    @dg.sensor(
        name=name,
        description=f"Adds a partition to {partitions} for each new range of ids, and launches nothing.",
        minimum_interval_seconds=every_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def evaluate(context: dg.SensorEvaluationContext, database: Database) -> dg.SensorResult | dg.SkipReason:
        known = set(context.instance.get_dynamic_partitions(partitions))
        if keys := [key for key in list_keys(database) if key not in known]:
            return dg.SensorResult(
                dynamic_partitions_requests=[dg.AddDynamicPartitionsRequest(partitions, keys)]
            )
        return dg.SkipReason("Every range has its partition.")

    return evaluate


def _admit(
    decision: Decision, policy: LaunchPolicy, instance: dg.DagsterInstance, default_job: str
) -> list[dg.RunRequest] | dg.SkipReason:
    if isinstance(decision, str):
        return dg.SkipReason(decision)
    admitted, reasons = [], []
    for request in decision if isinstance(decision, list) else [decision]:
        if reason := policy.reason_to_wait(instance, request.job_name or default_job):
            reasons.append(f"{request.job_name}: {reason}" if request.job_name else reason)
        else:
            admitted.append(request)
    return admitted or dg.SkipReason(" ".join(reasons))
