"""A search that is launched from Dagster, with the real executor."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run

from infra.dagster.definitions import build_definitions
from tests.fixtures.cars import value
from tests.fixtures.dagster import temporary_instance
from tests.fixtures.processes import eventually


@pytest.fixture(scope="module")
def instance():
    with temporary_instance() as instance:
        yield instance


def launch(instance, settings, **filters):
    job = build_definitions(lambda: settings).resolve_job_def("live_search")
    run = instance.create_run_for_job(job, run_config={"ops": {"await_admission": {"config": filters}}})
    return execute_run(InMemoryJob(job), run, instance)


def test_it_waits_its_turn_and_its_ops_page_side_by_side(engine, standins, instance, db):
    standins.stock("che168", count=22, seed=2)
    standins.behave("encar", fault="hang", fault_on="search")
    standins.behave("avito", fault="hang", fault_on="search")
    with engine(pages_itself=False, max_concurrent_searches=1) as searches, ThreadPoolExecutor(1) as thread:
        searches.open("avito")
        run = thread.submit(launch, instance, searches.settings, platform=["encar", "che168"], year_min=1990)
        eventually(lambda: value(db, "SELECT count(*) FROM search_sessions WHERE origin = 'operator'"))
        assert searches.read(2).queue_place == 1
        standins.behave("avito")
        eventually(lambda: searches.read(2).progress["che168"].state == "done", 60)  # While Encar's op waits.
        standins.behave("encar")
        result = run.result()
    assert result.success
    outputs = {
        each.step_key: each.step_output_data.metadata
        for each in result.all_events
        if each.is_successful_output
    }
    counts = outputs["search_platform[che168]"]
    assert (counts["pages"].value, counts["full_count"].value) == (2, 22)
    assert counts["all_details_ms"].value > counts["first_live_card_ms"].value > 0
    assert outputs["search_platform[encar]"]["state"].value == "done"


def test_a_wrong_filter_fails_the_run_with_its_name(engine, instance, db):
    with engine() as searches:
        result = launch(instance, searches.settings, fuel=["coal"])
    assert "fuel: 'coal' is not one of" in result.get_step_failure_events()[0].step_failure_data.error.message
    assert value(db, "SELECT count(*) FROM search_sessions") == 0
