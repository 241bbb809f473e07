"""A search that is launched from Dagster, with the real executor."""
# ruff: noqa: F811

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import dagster as dg
import pytest

from infra.dagster.internals import create_run, execute_run
from infra.dagster.search_worker.jobs import LaunchedSearchResource, live_search
from tests.fixtures.cars import value
from tests.fixtures.dagster import temporary_instance
from tests.fixtures.processes import eventually
from tests.fixtures.search_work import engine  # noqa: F401
from tests.fixtures.standins import running_standins, standins  # noqa: F401

pytestmark = pytest.mark.slow
Event = dg.DagsterEventType


@pytest.fixture(scope="module")
def instance():
    with temporary_instance() as instance:
        yield instance


def launch(instance, settings, **filters):
    resources = {"search": LaunchedSearchResource(settings=settings), "io_manager": dg.mem_io_manager}
    job = dg.Definitions(jobs=[live_search], resources=resources).resolve_job_def("live_search")
    run = create_run(instance, job, str(uuid4()), {"ops": {"await_admission": {"config": filters}}}, {})
    execute_run(instance, job, run)
    return run.run_id


def events(instance, run_id, kind):
    return [each.dagster_event for each in instance.all_logs(run_id, kind)]


def test_it_waits_in_the_queue_and_its_ops_page_side_by_side(engine, standins, instance, db):
    standins.stock("che168", count=22, seed=2)
    standins.behave("encar", fault="hang", fault_on="search")
    standins.behave("avito", fault="hang", fault_on="search")
    with engine(max_concurrent_searches=1) as searches, ThreadPoolExecutor(1) as thread:
        searches.open("avito")
        run = thread.submit(launch, instance, searches.settings, platform=["encar", "che168"], year_min=1990)
        eventually(lambda: value(db, "SELECT count(*) FROM search_sessions WHERE origin = 'operator'"))
        assert searches.read(2).queue_place == 1
        standins.behave("avito")
        eventually(lambda: searches.read(2).progress["che168"].state == "done", 60)  # While Encar's op waits.
        standins.behave("encar")
        run_id = run.result()
    assert instance.get_run_by_id(run_id).is_success
    outputs = {
        each.step_key: each.step_output_data.metadata for each in events(instance, run_id, Event.STEP_OUTPUT)
    }
    counts = outputs["search_platform[che168]"]
    assert (counts["pages"].value, counts["full_count"].value) == (2, 22)
    assert counts["all_details_ms"].value > counts["first_live_card_ms"].value > 0
    assert outputs["search_platform[encar]"]["state"].value == "done"


def test_a_wrong_filter_fails_the_run_with_its_name(engine, instance, db):
    with engine() as searches:
        run_id = launch(instance, searches.settings, fuel=["coal"])
    assert (
        "fuel: 'coal' is not one of"
        in events(instance, run_id, Event.STEP_FAILURE)[0].step_failure_data.error.message
    )
    assert value(db, "SELECT count(*) FROM search_sessions") == 0
