import dagster as dg

from infra.cli.market import refresh
from tests.fixtures.market import add_car


def scheduled_runs(dagster):
    with dg.build_schedule_context(dagster.instance, resources=dagster.definitions.resources) as context:
        schedule = dagster.definitions.resolve_schedule_def("minutely_market_refresh")
        return schedule.evaluate_tick(context).run_requests


def test_a_change_starts_one_run_that_shows_its_tables_and_an_idle_system_none(dagster, db):
    assert not scheduled_runs(dagster)
    add_car(db)
    (request,) = scheduled_runs(dagster)
    assert {key.path[0] for key in request.asset_selection} == {"showcase", "popular", "market_prices"}
    result = dagster.run("refresh_market")
    for key in request.asset_selection:
        metadata = result.asset_materializations_for_node(key.path[0])[0].metadata
        assert metadata["dagster/row_count"].value == 1
        assert metadata["dagster/column_schema"].schema.columns
        assert metadata["preview"].records[0].data["model"] == "Rio"
        assert dg.AssetKey("parsed_cars") in dagster.definitions.resolve_asset_graph().get(key).parent_keys
    assert not scheduled_runs(dagster)
    add_car(db)
    dagster.add_run("refresh_market", dg.DagsterRunStatus.STARTED)
    assert not scheduled_runs(dagster)


def test_the_command_does_the_jobs_work(dagster, db, tazzz, capsys):
    assert dagster.run("refresh_market").success
    add_car(db)
    capsys.readouterr()
    refresh(json=True)
    assert '"market_prices": 1' in capsys.readouterr().out
    assert not scheduled_runs(dagster)
