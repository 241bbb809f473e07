"""The job `live_search`, whose ops run side by side in one process."""

from collections.abc import Iterator
from threading import Lock

import dagster as dg

from infra.dagster.internals import side_by_side_executor
from infra.database import prepare_database
from resources.db.leases import hold_lease
from tazzz_assets.search.work.jobs import search_platforms
from tazzz_assets.search.work.runs import LEASE_KIND, SearchRun

# dagster.yaml lets one run with this tag go at a time. The worker's runs do not carry it.
LAUNCHED_TAGS = {"tazzz/launched_search": "true"}


def build_search_job(search: dg.ResourceDefinition) -> dg.JobDefinition:
    return search_platforms.to_job(
        name="live_search",
        description="Searches the platforms side by side. It takes the filters of GET /cars.",
        resource_defs={"search": search},
        executor_def=side_by_side_executor,
        tags=LAUNCHED_TAGS,
        run_tags=LAUNCHED_TAGS,
    )


@dg.resource(required_resource_keys={"settings"}, description="The search that this run opens and carries.")
def _launched_search(context: dg.InitResourceContext) -> Iterator[SearchRun]:
    assert context.run is not None
    settings = context.resources.settings
    url = prepare_database(settings)
    with hold_lease(url, context.run.run_id, LEASE_KIND), SearchRun(url, settings, Lock()) as search:
        yield search


live_search = build_search_job(_launched_search)
