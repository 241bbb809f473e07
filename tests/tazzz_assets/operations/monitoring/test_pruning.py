"""Against Dagster's real storage in Postgres, whose tables the pruning relies on."""

import dagster as dg
import pytest

from infra.dagster.instance import SCHEMA, create_schema, dagster_environment, write_dagster_home
from infra.dagster.serve_definitions import prepare_storage
from resources.settings import Settings
from tazzz_assets.operations.monitoring.pruning import has_old_history, prune_history
from tests.fixtures.cars import unthrottled, value

SETTINGS = Settings(_env_file=None)


@dg.asset(partitions_def=dg.StaticPartitionsDefinition(["a", "b"]))
def cards():
    pass


@dg.asset(check_specs=[dg.AssetCheckSpec("sound", asset="cars")])
def cars():
    return dg.MaterializeResult(check_results=[dg.AssetCheckResult(passed=True)])


@pytest.fixture
def instance(other_db, database_url, tmp_path, monkeypatch):
    write_dagster_home(tmp_path, tmp_path / "code.sock")
    for name, setting in dagster_environment(tmp_path, database_url).items():
        monkeypatch.setenv(name, setting)
    create_schema(other_db)
    prepare_storage(other_db)
    with dg.DagsterInstance.get() as instance:
        yield instance


def test_old_history_goes_and_each_asset_partition_and_check_keeps_its_latest(db, instance):
    def materialize(asset, partition=None):
        resources = {"io_manager": dg.mem_io_manager}
        return dg.materialize([asset], instance=instance, partition_key=partition, resources=resources).run_id

    def add_run(status):
        return instance.add_run(dg.DagsterRun(job_name="drain", status=status)).run_id

    old = [materialize(cars), materialize(cards, "a"), add_run(dg.DagsterRunStatus.FAILURE)]
    kept = [materialize(cars), materialize(cards, "b"), materialize(cards, "a")]
    kept += [add_run(dg.DagsterRunStatus.STARTED), add_run(dg.DagsterRunStatus.SUCCESS)]
    for rows in (1, 2, 3):
        instance.report_runless_asset_event(dg.AssetMaterialization("rates", metadata={"rows": rows}))
    db.execute(f"INSERT INTO {SCHEMA}.job_ticks (timestamp) VALUES (now())")
    assert not has_old_history(db, SETTINGS)
    for table, column in [
        ("runs", "update_timestamp"),
        ("event_logs", "timestamp"),
        ("asset_check_executions", "create_timestamp"),
        ("job_ticks", "timestamp"),
    ]:
        db.execute(f"UPDATE {SCHEMA}.{table} SET {column} = {column} - interval '40 days'")
    kept_logs = [instance.all_logs(run_id) for run_id in kept]

    deleted = prune_history(unthrottled(db, batch_rows=7), SETTINGS)
    assert (deleted["runs"], deleted["asset_check_executions"], deleted["job_ticks"]) == (3, 1, 1)
    assert set(instance.get_run_ids()) == set(kept)
    assert [instance.all_logs(run_id) for run_id in old + kept] == [[], [], [], *kept_logs]
    assert instance.get_materialized_partitions(cards.key) == {"a", "b"}
    (rates,) = instance.fetch_materializations(dg.AssetKey("rates"), limit=9).records
    assert rates.asset_materialization.metadata["rows"].value == 3
    assert instance.get_latest_asset_check_evaluation_record(next(iter(cars.check_keys))).run_id == kept[0]
    assert value(db, f"SELECT count(*) FROM {SCHEMA}.run_tags WHERE run_id = ANY(%s)", old) == 0
    assert not has_old_history(db, SETTINGS)
