from types import SimpleNamespace

import dagster as dg
import pytest
from dagster._core.remote_representation.external import RemoteRepository
from dagster._core.remote_representation.external_data import RepositorySnap
from dagster._core.remote_representation.handle import RepositoryHandle
from dagster._core.run_coordinator import SubmitRunContext

from infra.dagster.definitions import defs
from infra.dagster.run_control import RunCoordinator
from resources.dagster import KIND_TAG


@pytest.fixture(scope="module")
def repository():
    snapshot = RepositorySnap.from_def(defs.get_repository_def())
    return RemoteRepository(snapshot, RepositoryHandle.for_test(), auto_materialize_use_sensors=True)


@pytest.mark.parametrize(
    ("assets", "tags", "kind"),
    [
        (["card_projections"], {}, defs.resolve_job_def("rebuild_cards").run_tags[KIND_TAG]),
        (["parsed_cars"], {}, "import"),
        (["photos"], {}, "fetch_photos"),
        (["photos", "parsed_cars"], {}, "assets"),
        ([], {}, "assets"),
        (["card_projections"], {KIND_TAG: "its own"}, "its own"),
    ],
)
def test_a_run_from_an_assets_page_takes_the_kind_of_its_job(repository, assets, tags, kind):
    location = SimpleNamespace(get_repository=lambda name: repository)
    workspace = SimpleNamespace(get_code_location=lambda name: location)
    run = dg.DagsterRun(
        "__ASSET_JOB",
        asset_selection=frozenset(map(dg.AssetKey, assets)) or None,
        remote_job_origin=repository.get_full_job("__ASSET_JOB").get_remote_origin(),
    )
    with dg.DagsterInstance.ephemeral() as instance:
        coordinator = RunCoordinator()
        coordinator.register_instance(instance)
        instance.add_run(run)
        instance.add_run_tags(run.run_id, tags)  # As the queue for Celery does.
        assert coordinator.submit_run(SubmitRunContext(run, workspace)).tags[KIND_TAG] == kind
