"""The run launcher, which also terminates the runs of live searches. `dagster.yaml` names it."""

import dagster as dg
from dagster._core.storage.tags import GRPC_INFO_TAG

from resources.db.batches import commit_batch
from resources.db.connections import connect, database_url
from resources.settings import load_settings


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
