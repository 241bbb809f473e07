"""The queue and the launcher when a broker is set: some runs go to workers, and the rest stay here.

Whole runs travel, not steps, so outputs stay in memory and a run renews its own lease wherever it is.
"""

from functools import cached_property
from typing import Any

import dagster as dg
from dagster_celery.launcher import CeleryRunLauncher

from infra.dagster.celery.broker import CONFIGURATION, QUEUE
from infra.dagster.instance import CELERY_TAG
from infra.dagster.search_worker.launcher import RunLauncher
from resources.dagster import lease_kind
from resources.db.connections import connect, database_url
from resources.db.leases import renew_leases
from resources.settings import load_settings
from tazzz_assets.enrichment.registry import ENRICHERS

# The photos stay here, since they are files in the home.
ROUTED_ASSETS = {"card_projections", "slim_configurations", *(each.name for each in ENRICHERS)} - {"photos"}
ASSETS_BY_JOB = {
    "rebuild_cards": {"card_projections"},
    "diet_configurations": {"slim_configurations"},
    "enrich_cars": {each.name for each in ENRICHERS if not each.is_slow},
    **{f"fetch_{each.name}": {each.name} for each in ENRICHERS if each.is_slow},
}


def goes_to_celery(run: dg.DagsterRun) -> bool:
    """Returns whether a worker executes the run. One launched from an asset's page has only its selection."""
    assets = {key.to_user_string() for key in run.asset_selection or ()} or ASSETS_BY_JOB.get(run.job_name)
    return assets is not None and assets <= ROUTED_ASSETS


class CeleryRoutingCoordinator(dg.QueuedRunCoordinator[dg.DagsterInstance]):
    """A queue that tags the runs that go to workers, so that TAZZZ_CELERY_RUNS can limit them."""

    def submit_run(self, context: dg.SubmitRunContext) -> dg.DagsterRun:
        if goes_to_celery(context.dagster_run):
            self._instance.add_run_tags(context.dagster_run.run_id, {CELERY_TAG: "true"})
        return super().submit_run(context)


class CeleryRoutingLauncher(RunLauncher):
    @cached_property
    def _celery(self) -> CeleryRunLauncher:
        launcher = CeleryRunLauncher(QUEUE, load_settings().celery_broker_url, config_source=CONFIGURATION)
        launcher.register_instance(self._instance)
        return launcher

    def launch_run(self, context: Any) -> None:
        run = context.dagster_run
        if not goes_to_celery(run):
            super().launch_run(context)
            return
        with connect(database_url(load_settings())) as conn:
            # The run counts as alive while it waits for a slot, until Dagster's own limit on starting.
            seconds = self._instance.run_monitoring_start_timeout_seconds
            renew_leases(conn, [run.run_id], lease_kind(run), seconds)
        self._celery.launch_run(context)

    def terminate(self, run_id: str) -> bool:
        """Cancels a run through its status in Postgres, which works while the broker is down."""
        run = self._instance.get_run_by_id(run_id)
        if not run or run.is_finished or not goes_to_celery(run):
            return super().terminate(run_id)
        self._instance.report_run_canceling(run)
        if run.status is dg.DagsterRunStatus.STARTING:  # It may never reach a worker.
            self._instance.report_run_canceled(run)
        return True
