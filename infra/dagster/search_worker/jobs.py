"""The job `live_search`, whose ops run side by side in one process, and its resource in the code server."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import dagster as dg

from infra.dagster.internals import side_by_side_executor
from infra.database import prepare_database
from resources.db.leases import hold_lease
from resources.settings import Settings
from tazzz_assets.search.work.jobs import search_platforms
from tazzz_assets.search.work.runs import LEASE_KIND, SearchRun

# dagster.yaml lets one run with this tag go at a time. The worker's runs do not carry it.
LAUNCHED_TAGS = {"tazzz/launched_search": "true"}

live_search = search_platforms.to_job(
    name="live_search",
    description="Searches the platforms side by side. It takes the filters of GET /cars.",
    executor_def=side_by_side_executor,
    tags=LAUNCHED_TAGS,
    run_tags=LAUNCHED_TAGS,
)


class LaunchedSearchResource(dg.ConfigurableResource[SearchRun]):
    """The search that a run opens and carries when it is launched from the UI."""

    settings: dg.ResourceDependency[Settings]

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[SearchRun]:
        assert context.run is not None
        url = prepare_database(self.settings)
        with hold_lease(url, context.run.run_id, LEASE_KIND), SearchRun(url, self.settings, Lock()) as search:
            yield search
