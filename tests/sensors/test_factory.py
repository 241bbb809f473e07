import time
from types import SimpleNamespace

import dagster as dg
import pytest

from sensors import factory
from sensors.factory import LaunchPolicy, run_if, work_sensor
from tests.fixtures.dagster import temporary_instance

POLICY = LaunchPolicy(max_backoff_seconds=600, pauses_after_cancel=True, waits_for=["other"])
work = dg.GraphDefinition("work").to_job()


@pytest.mark.parametrize(
    ("is_due", "policy", "runs", "seconds_later", "skip"),
    [
        (False, POLICY, "", 0, "Nothing is due"),
        (True, POLICY, "", 0, None),
        (True, POLICY, "SUCCESS", 0, None),
        (True, POLICY, "NOT_STARTED", 0, "under way"),
        (True, POLICY, "STARTED SUCCESS", 9999, "under way"),
        (True, POLICY, "other:STARTED", 0, "other is under way"),
        (True, POLICY, "CANCELED", 500, "cancelled"),
        (True, POLICY, "CANCELED", 601, None),
        (True, LaunchPolicy(max_backoff_seconds=600), "CANCELED", 0, None),
        (True, POLICY, "FAILURE", 0, None),
        (True, POLICY, "FAILURE FAILURE", 0, "last 2 runs failed"),
        (True, POLICY, "FAILURE FAILURE", 41, None),
        (True, POLICY, "FAILURE FAILURE FAILURE", 41, "last 3 runs failed"),
        (True, POLICY, "FAILURE " * 9, 601, None),
        (True, POLICY, "FAILURE SUCCESS FAILURE", 0, None),
        (True, LaunchPolicy(), "FAILURE FAILURE", 0, None),
        (True, LaunchPolicy(rate_limit=(2, 90)), "SUCCESS", 0, None),
        (True, LaunchPolicy(rate_limit=(2, 90)), "SUCCESS SUCCESS", 0, "gathered"),
        (True, LaunchPolicy(rate_limit=(2, 90)), "SUCCESS SUCCESS", 91, None),
    ],
)
def test_a_run_starts_when_due_unless_running_cancelled_failing_or_too_frequent(
    monkeypatch, is_due, policy, runs, seconds_later, skip
):
    @work_sensor(work, every_seconds=5, policy=policy)
    def work_is_due(tick):
        return run_if(is_due, "Nothing is due.")

    monkeypatch.setattr(factory, "time", SimpleNamespace(time=lambda: time.time() + seconds_later))
    with temporary_instance() as instance:
        for each in runs.split():
            job_name, _, status = each.rpartition(":")
            instance.add_run(dg.DagsterRun(job_name=job_name or "work", status=dg.DagsterRunStatus[status]))
        with dg.build_sensor_context(instance, resources={"database": 0, "settings": 0}) as context:
            result = work_is_due.evaluate_tick(context)
    assert len(result.run_requests) == (skip is None)
    assert (skip or "") in (result.skip_message or "")
