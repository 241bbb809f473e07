"""The run launcher that `dagster.yaml` names. It terminates a live search by cancelling the search."""

import dagster as dg

from resources.db.batches import commit_batch
from resources.db.connections import connect, database_url
from resources.settings import load_settings


class RunLauncher(dg.DefaultRunLauncher):
    def terminate(self, run_id: str) -> bool:
        """Cancels a run's search, and leaves the run to end by itself.

        It writes no status, which could land after the run's own last one. The search's row decides.
        """
        run = self._instance.get_run_by_id(run_id)
        if run and run.job_name == "live_search" and _cancel_search(run_id):
            return True
        return bool(super().terminate(run_id))  # type: ignore[no-untyped-call]


def _cancel_search(run_id: str) -> bool:
    # Every process of Dagster loads this module, and few need the search and the platforms.
    from tazzz_assets.search.work.runs import cancel_search_of_run

    with connect(database_url(load_settings())) as conn:
        return commit_batch(conn, lambda: cancel_search_of_run(conn, run_id))
