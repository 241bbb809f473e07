import dagster as dg

from infra.cli.market import refresh
from tests.fixtures.market import add_car


def test_a_change_starts_one_run_that_shows_its_tables_and_an_idle_system_none(dagster, db):
    assert not dagster.scheduled_runs("minutely_market_refresh")
    add_car(db)
    (request,) = dagster.scheduled_runs("minutely_market_refresh")
    assert {key.path[0] for key in request.asset_selection} == {"showcase", "popular", "market_prices"}
    result = dagster.run("refresh_market")
    for key in request.asset_selection:
        metadata = result.asset_materializations_for_node(key.path[0])[0].metadata
        assert metadata["dagster/row_count"].value == 1
        assert metadata["dagster/column_schema"].schema.columns
        assert metadata["preview"].records[0].data["model"] == "Rio"
        assert dg.AssetKey("parsed_cars") in dagster.definitions.resolve_asset_graph().get(key).parent_keys
    assert not dagster.scheduled_runs("minutely_market_refresh")
    add_car(db)
    dagster.add_run("refresh_market", dg.DagsterRunStatus.STARTED)
    assert not dagster.scheduled_runs("minutely_market_refresh")


def test_the_command_does_the_jobs_work(dagster, db, tazzz, capsys):
    assert dagster.run("refresh_market").success
    add_car(db)
    capsys.readouterr()
    refresh(json=True)
    assert '"market_prices": 1' in capsys.readouterr().out
    assert not dagster.scheduled_runs("minutely_market_refresh")
