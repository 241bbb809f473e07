"""The queue and the launcher when a broker is set: some runs go to workers, and the rest stay here.

Whole runs travel, not steps, so outputs stay in memory and a run renews its own lease wherever it is.
"""

from functools import cached_property

import dagster as dg
from dagster._core.launcher import LaunchRunContext
from dagster._core.run_coordinator import SubmitRunContext
from dagster._core.storage.tags import PARTITION_NAME_TAG
from dagster_celery.launcher import CeleryRunLauncher

from infra.dagster import run_control
from infra.dagster.celery import CELERY_TAG
from infra.dagster.celery.broker import CONFIGURATION, QUEUE
from infra.dagster.search_worker import launcher
from resources.dagster import KIND_TAG
from resources.db.connections import connect, database_url
from resources.db.leases import renew_leases
from resources.settings import load_settings
from tazzz_assets.enrichment.registry import ENRICHERS

# Not the photos, which are files in the home.
_ENRICHERS = {each.name for each in ENRICHERS} - {"photos"}
RANGED_ASSETS = {"card_projections", "slim_configurations"}
ASSETS_BY_JOB = {
    "rebuild_cards": {"card_projections"},
    "diet_configurations": {"slim_configurations"},
    "enrich_cars": {each.name for each in ENRICHERS if not each.is_slow},
    **{f"fetch_{each.name}": {each.name} for each in ENRICHERS if each.is_slow},
}


def celery_tags(run: dg.DagsterRun) -> dict[str, str]:
    """Empty for a run that stays. One that is launched from an asset's page has only its selection."""
    assets = {key.to_user_string() for key in run.asset_selection or ()} or ASSETS_BY_JOB.get(run.job_name)
    if not assets or not assets <= RANGED_ASSETS | _ENRICHERS:
        return {}
    if assets <= RANGED_ASSETS and (id_range := run.tags.get(PARTITION_NAME_TAG)):
        # Each range is a kind of its own, so that ranges run side by side and none runs twice at once.
        return {CELERY_TAG: "true", KIND_TAG: f"{min(assets)}/{id_range}"}
    return {CELERY_TAG: "true"}


class RunCoordinator(run_control.RunCoordinator):
    def submit_run(self, context: SubmitRunContext) -> dg.DagsterRun:
        if tags := celery_tags(context.dagster_run):
            self._instance.add_run_tags(context.dagster_run.run_id, tags)
        return super().submit_run(context)


class RunLauncher(launcher.RunLauncher):
    @cached_property
    def _celery(self) -> CeleryRunLauncher:
        launcher = CeleryRunLauncher(QUEUE, load_settings().celery_broker_url, config_source=CONFIGURATION)
        launcher.register_instance(self._instance)
        return launcher

    def launch_run(self, context: LaunchRunContext) -> None:
        run = context.dagster_run
        if not celery_tags(run):
            super().launch_run(context)
            return
        with connect(database_url(load_settings())) as conn:
            # It is alive while it waits for a slot, until Dagster's own limit on starting.
            seconds = self._instance.run_monitoring_start_timeout_seconds
            renew_leases(conn, [run.run_id], run.tags.get(KIND_TAG, "other"), seconds)
        self._celery.launch_run(context)

    def terminate(self, run_id: str) -> bool:
        """A worker watches its run's status in Postgres, so this works while the broker is down."""
        run = self._instance.get_run_by_id(run_id)
        if not run or run.is_finished or not celery_tags(run):
            return super().terminate(run_id)
        self._instance.report_run_canceling(run)
        if run.status is dg.DagsterRunStatus.STARTING:  # It may never reach a worker.
            self._instance.report_run_canceled(run)
        return True
