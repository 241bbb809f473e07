"""The kind of a run that is launched from an asset's page, and so has none of a job's tags."""

from collections.abc import Collection

import dagster as dg
from dagster._core.definitions.assets.job.asset_job import IMPLICIT_ASSET_JOB_NAME
from dagster._core.remote_representation.external import RemoteRepository
from dagster._core.run_coordinator import SubmitRunContext

from resources.dagster import KIND_TAG

# For assets that no one job covers, as after "Materialize all".
MIXED_KIND = "assets"


def missing_kind_tag(instance: dg.DagsterInstance, context: SubmitRunContext) -> dict[str, str]:
    # Read again, since the queue for Celery has tagged it by now.
    run = instance.get_run_by_id(context.dagster_run.run_id) or context.dagster_run
    if KIND_TAG in run.tags or run.job_name != IMPLICIT_ASSET_JOB_NAME or run.remote_job_origin is None:
        return {}
    origin = run.remote_job_origin.repository_origin
    location = context.workspace.get_code_location(origin.code_location_origin.location_name)
    repository = location.get_repository(origin.repository_name)
    return {KIND_TAG: kind_of_assets(repository, run.asset_selection or ())}


def kind_of_assets(repository: RemoteRepository, keys: Collection[dg.AssetKey]) -> str:
    """That of the jobs which make all of them, so that the run and those jobs take turns."""
    jobs_by_asset = [set(repository.asset_graph.get(key).job_names) for key in keys]
    jobs = set.intersection(*jobs_by_asset) if keys else set()
    kinds = {repository.get_full_job(name).run_tags.get(KIND_TAG, "") for name in jobs}
    return min(kinds - {""}, default=MIXED_KIND)
