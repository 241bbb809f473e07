"""Dagster's queue and launcher, taught about live searches. `dagster.yaml` names them."""

import dagster as dg
from dagster._core.run_coordinator import QueuedRunCoordinator, SubmitRunContext
from dagster._core.storage.tags import GRPC_INFO_TAG

from infra.dagster_instance import QUEUED_TAG
from infra.run_kinds import missing_kind_tag
from resources.batches import commit_batch
from resources.database import connect, database_url
from resources.settings import load_settings


class RunCoordinator(QueuedRunCoordinator[dg.DagsterInstance]):
    def submit_run(self, context: SubmitRunContext) -> dg.DagsterRun:
        tags = {QUEUED_TAG: "true", **missing_kind_tag(self._instance, context)}
        self._instance.add_run_tags(context.dagster_run.run_id, tags)
        return super().submit_run(context)


class RunLauncher(dg.DefaultRunLauncher):
    def terminate(self, run_id: str) -> bool:
        """A search is cancelled by its row. A run that the worker forked sees that, and ends by itself."""
        # Every process of Dagster loads this module, and few need the search and the platforms.
        from tazzz_assets.search.work.runs import JOB_NAME

        run = self._instance.get_run_by_id(run_id)
        if run and run.job_name == JOB_NAME and not run.is_finished:
            if GRPC_INFO_TAG not in run.tags:
                self._instance.report_run_canceling(run)
                _cancel_search(run_id)
                return True
            _cancel_search(run_id)
        return bool(super().terminate(run_id))  # type: ignore[no-untyped-call]


def _cancel_search(run_id: str) -> None:
    from tazzz_assets.search.work.runs import cancel_search_of_run

    with connect(database_url(load_settings())) as conn:
        commit_batch(conn, lambda: cancel_search_of_run(conn, run_id))
