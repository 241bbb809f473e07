"""Pruning history and unused rows. Dagster's real storage is used, since the pruning relies on its tables."""

import dagster as dg
import pytest

from infra.dagster.instance import SCHEMA, create_schema, dagster_environment, write_dagster_home
from infra.dagster.serve_definitions import prepare_storage
from resources.call_cache import CallCache
from resources.limiter.rates import reserve_permit
from resources.settings import Settings
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.model import InspectionReport
from tazzz_assets.operations.monitoring.pruning import has_old_history, prune_history
from tests.fixtures.cars import bare, listing, save, unthrottled, value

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


def test_results_that_no_car_uses_expire_after_90_days(db):
    used = ["http://127.0.0.1/a", "무사고", "누유 없음", "교환"]
    reports = {
        "inspection": InspectionReport(comment=used[2]),
        "diagnosis": InspectionReport(comment=used[3]),
    }
    save(db, listing(1, photos=used[:1]), listing(2, photos=None, description=used[1], **reports))
    CallCache(db, "test", "", 1).outcomes([*used, "unused", "recent"], str)
    db.execute("UPDATE call_results SET used_at = now() - interval '89 days'")
    assert not has_old_history(db, SETTINGS)
    db.execute("UPDATE call_results SET used_at = now() - interval '91 days' WHERE result <> 'recent'")
    assert has_old_history(db, SETTINGS)
    assert prune_history(unthrottled(db, batch_rows=1), SETTINGS)["call_results"] == 1
    assert set(value(db, "SELECT array_agg(result) FROM call_results")) == {*used, "recent"}
    assert not has_old_history(db, SETTINGS)


def test_waiting_attachments_idle_limits_and_spent_records_expire(db):
    for age in ("89", "91"):
        save(db, bare(RecordKind.INSPECTION, age, inspection=InspectionReport(comment="무사고")))
    db.execute("UPDATE waiting_attachments SET received_at = now() - (source_id || ' days')::interval")
    reserve_permit(db, "busy", 1)
    db.execute("""
        INSERT INTO rate_limits (name, next_turn_at) VALUES ('idle', now() - interval '31 days');
        INSERT INTO imports (source, started_at) VALUES ('without rejects', '2020-01-01');
        INSERT INTO backups (started_at, is_scheduled, path, sha256, deleted_at, error) VALUES
            ('2020-01-01', true, 'kept', 'a', NULL, NULL), ('2020-01-01', true, 'deleted', 'a', now(), NULL),
            ('2020-01-01', true, 'failed', NULL, NULL, 'x'), ('2020-01-01', true, 'last', NULL, NULL, 'x')
    """)
    prune_history(unthrottled(db), SETTINGS)
    assert value(db, "SELECT array_agg(source_id) FROM waiting_attachments") == ["89"]
    assert value(db, "SELECT array_agg(name) FROM rate_limits") == ["busy"]
    assert value(db, "SELECT array_agg(path ORDER BY id) FROM backups") == ["kept", "last"]
    assert value(db, "SELECT count(*) FROM imports") == 0
