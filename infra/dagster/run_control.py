"""Dagster's queue and launcher, taught about live searches. `dagster.yaml` names them."""

import dagster as dg
from dagster._core.run_coordinator import QueuedRunCoordinator, SubmitRunContext

from infra.dagster.instance import QUEUED_TAG
from infra.dagster.run_kinds import missing_kind_tag


class RunCoordinator(QueuedRunCoordinator[dg.DagsterInstance]):
    def submit_run(self, context: SubmitRunContext) -> dg.DagsterRun:
        tags = {QUEUED_TAG: "true", **missing_kind_tag(self._instance, context)}
        self._instance.add_run_tags(context.dagster_run.run_id, tags)
        return super().submit_run(context)
