import json
import secrets
import time
from urllib.parse import quote, urlsplit
from uuid import uuid4

import pytest
from dagster import (
    AssetKey,
    AssetMaterialization,
    DagsterEvent,
    DagsterInstance,
    DagsterInvariantViolationError,
    DagsterRun,
    DagsterRunStatus,
    GraphDefinition,
    MetadataValue,
)
from dagster._core.execution.api import create_execution_plan
from dagster._core.execution.backfill import PartitionBackfill
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._daemon.run_coordinator.queued_run_coordinator_daemon import QueuedRunCoordinatorDaemon

from infra.dagster.definitions import defs
from infra.dagster.instance import (
    LOCATION_NAME,
    STORAGE_URL_VARIABLE,
    create_schema,
    dagster_environment,
    max_queued_runs,
    write_dagster_home,
    write_instance,
)
from infra.dagster.internals import PooledStorage, create_pools, create_run
from infra.dagster.serve_definitions import prepare_storage
from resources.dagster import DATA_TIME
from resources.db.connections import connect
from resources.errors import OperatorError
from tests.fixtures.processes import eventually

pytestmark = pytest.mark.slow
unlimited = GraphDefinition("unlimited").to_job()
PASSWORD = "p@ss/wo rd%&+пароль"


@pytest.fixture
def tenant_url(db, database_url, tmp_path, monkeypatch):
    """A user who may create neither databases nor schemas, with Dagster pointed at that user."""
    user = f"tenant_{secrets.token_hex(4)}"
    db.execute(f"CREATE ROLE {user} LOGIN PASSWORD '{PASSWORD}'")
    parts = urlsplit(database_url)
    url = f"postgresql://{user}:{quote(PASSWORD, safe='')}@{parts.hostname}:{parts.port}{parts.path}"
    write_dagster_home(tmp_path, tmp_path / "code.sock")
    for name, value in dagster_environment(tmp_path, url).items():
        monkeypatch.setenv(name, value)
    return url


@pytest.fixture
def tenant(db, tenant_url):
    with connect(tenant_url) as conn:
        db.execute(f"GRANT CREATE ON DATABASE {conn.info.dbname} TO {conn.info.user}")
        create_schema(conn)
        prepare_storage(conn)
        yield conn


def add_run(instance, status):
    return instance.add_run(DagsterRun(job_name="drain", status=status)).run_id


def test_storage_has_a_schema_of_its_own_and_shows_no_password(tenant, db, tmp_path):
    with DagsterInstance.get() as instance:
        instance.report_run_failed(instance.get_run_by_id(add_run(instance, DagsterRunStatus.STARTED)))
        shown = instance.info_str() + "".join(file.read_text() for file in tmp_path.rglob("*.yaml"))
        assert not instance.telemetry_enabled
        assert instance.run_monitoring_enabled
    assert tenant.info.user not in shown
    assert db.execute("SELECT count(*) FROM tazzz_dagster.event_logs").fetchone() == (1,)
    assert db.execute("SELECT to_regclass('public.runs')").fetchone() == (None,)


def test_a_run_has_its_true_age_on_a_server_in_another_zone(tenant, db):
    db.execute(f"ALTER ROLE {tenant.info.user} SET timezone = 'Europe/Moscow'")
    with DagsterInstance.get() as instance:
        record = instance.get_run_record_by_id(add_run(instance, DagsterRunStatus.STARTED))
    assert record.create_timestamp.timestamp() == pytest.approx(time.time(), abs=600)


def test_old_data_that_a_sensor_reports_looks_as_old_as_it_is(tenant):
    long_ago = time.time() - 250 * 86400
    report = AssetMaterialization("exchange_rates", metadata={DATA_TIME: MetadataValue.timestamp(long_ago)})
    with DagsterInstance.get() as instance:
        instance.report_runless_asset_event(AssetMaterialization("exchange_rates"))
        instance.report_runless_asset_event(report)
        assert instance.get_latest_materialization_event(report.asset_key).timestamp == long_ago


def test_a_backfill_leaves_out_the_assets_that_would_do_no_work(tenant):
    def targets(instance, name, keys, config=None):
        backfill = PartitionBackfill.from_asset_partitions(
            name, graph, None, list(keys), 0.0, {}, instance, True, None, None, config
        )
        instance.add_backfill(backfill)
        return instance.get_backfill(name).asset_backfill_data.target_subset.asset_keys

    graph = defs.resolve_asset_graph()
    every, diet = graph.materializable_asset_keys, AssetKey("slim_configurations")
    with DagsterInstance.get() as instance:
        instance.add_dynamic_partitions("configuration_id_ranges", ["0000000-0001999"])
        instance.add_dynamic_partitions("car_id_ranges", ["0000000-0019999"])
        idle = {diet, *map(AssetKey, ["photos", "free_text", "car_configurations"])}
        assert every - targets(instance, "all", every) == {*idle, AssetKey("parsed_cars")}
        with_paths = {"ops": {"parsed_cars": {"config": {"paths": ["/data"]}}}}
        assert every - targets(instance, "import", every, with_paths) == idle
        assert targets(instance, "diet", [diet]) == {diet}
        with pytest.raises(DagsterInvariantViolationError, match="would do any work"):
            targets(instance, "sheets", [diet, AssetKey("car_configurations")])


def test_instances_share_a_kept_connection_and_replace_a_dead_one(tenant, db, monkeypatch):
    def sessions():
        query = "SELECT pid FROM pg_stat_activity WHERE usename = %s AND pid <> %s"
        return set(db.execute(query, [tenant.info.user, tenant.info.backend_pid]))

    def use_storage():
        with DagsterInstance.get() as instance:
            instance.report_run_failed(instance.get_run_by_id(add_run(instance, DagsterRunStatus.STARTED)))
            instance.all_instigator_state()

    monkeypatch.setattr(PooledStorage, "_shared_engine", None)  # The fixture puts this back.
    PooledStorage.keep_connections(1)
    use_storage()
    (kept,) = eventually(lambda: len(found := sessions()) == 1 and found)
    use_storage()
    assert kept in sessions()
    db.execute("SELECT pg_terminate_backend(%s, 60000)", kept)
    use_storage()
    assert db.execute("SELECT count(*) FROM tazzz_dagster.runs").fetchone() == (3,)


def test_a_user_who_cannot_create_the_schema_is_told_what_to_ask_for(db, tenant_url):
    with connect(tenant_url) as conn:
        with pytest.raises(OperatorError, match="have an administrator run") as caught:
            create_schema(conn)
        db.execute(str(caught.value).partition("run: ")[2].rstrip("."))
        create_schema(conn)
        prepare_storage(conn)
        assert conn.execute("SELECT count(*) FROM tazzz_dagster.runs").fetchone() == (0,)


def test_an_interrupted_first_start_is_finished(tenant):
    tenant.execute("DELETE FROM prepared_by; DROP TABLE run_tags")
    prepare_storage(tenant)
    assert tenant.execute("SELECT count(*) FROM run_tags").fetchone() == (0,)


def test_history_survives_a_new_release_of_dagster(tenant):
    with DagsterInstance.get() as instance:
        run_id = add_run(instance, DagsterRunStatus.SUCCESS)
    tenant.execute("UPDATE prepared_by SET dagster_version = '1.0.0'")
    prepare_storage(tenant)
    assert tenant.execute("SELECT run_id FROM runs").fetchall() == [(run_id,)]
    assert tenant.execute("SELECT dagster_version FROM prepared_by").fetchone() != ("1.0.0",)


def test_storage_that_dagsters_own_classes_made_still_opens(db, tenant_url, tmp_path):
    written = tmp_path / "dagster" / "dagster.yaml"
    written.write_text(json.dumps({"storage": {"postgres": {"postgres_url": {"env": STORAGE_URL_VARIABLE}}}}))
    with connect(tenant_url) as conn:
        db.execute(f"GRANT CREATE ON DATABASE {conn.info.dbname} TO {conn.info.user}")
        create_schema(conn)
        prepare_storage(conn)
    with DagsterInstance.get() as instance:
        run_id = add_run(instance, DagsterRunStatus.SUCCESS)
    write_instance(tmp_path)
    with DagsterInstance.get() as instance:
        assert instance.get_run_by_id(run_id).is_success


def queue(instance, job_name, asset=None, status=DagsterRunStatus.QUEUED):
    job = defs.resolve_job_def(job_name)
    if asset:
        job = job.get_subset(asset_selection={AssetKey(asset)})
    takes_paths = {"parsed_cars", "exchange_rates"} & {node.name for node in job.nodes}
    plan = create_execution_plan(job, {"ops": {name: {"config": {"paths": []}} for name in takes_paths}})
    origin = origin_of(job)
    return instance.create_run_for_job(
        job, plan, tags=job.run_tags, remote_job_origin=origin, status=status
    ).run_id


def origin_of(job):
    location = RegisteredCodeLocationOrigin(LOCATION_NAME)
    return RemoteJobOrigin(RemoteRepositoryOrigin(location, "__repository__"), job.name)


def dequeued(instance):
    daemon = QueuedRunCoordinatorDaemon(interval_seconds=1)
    return [
        run.run_id for run in daemon._get_runs_to_dequeue(instance, instance.get_concurrency_config(), None)
    ]


def test_one_run_of_a_kind_goes_at_a_time_from_a_job_or_an_assets_page_and_the_drain_first(tenant):
    with DagsterInstance.get() as instance:
        create_pools(instance, defs)
        for job_name in ("verify_cards", "import_rates", "classify_news"):
            queue(instance, job_name, status=DagsterRunStatus.STARTED)
        for job_name in ("reprice_cars", "classify_news"):
            queue(instance, job_name)
        queue(instance, "__ASSET_JOB", "card_projections")
        queue(instance, "__ASSET_JOB", "parsed_cars")
        crawl = queue(instance, "crawl_news")
        for _ in range(max_queued_runs()):
            queue(instance, "verify_cards")
        drain = queue(instance, "drain_cards")
        queue(instance, "drain_cards")
        assert dequeued(instance) == [drain, crawl]


def test_the_overall_limit_counts_queued_runs_and_not_those_of_the_search_worker(tenant):
    with DagsterInstance.get() as instance:
        forked = create_run(instance, unlimited, str(uuid4()), {}, {})
        instance.report_dagster_event(DagsterEvent("PIPELINE_START", unlimited.name), forked.run_id)
        assert instance.get_run_by_id(forked.run_id).status is DagsterRunStatus.STARTED
        for _ in range(max_queued_runs() + 1):
            origin = origin_of(unlimited)
            instance.create_run_for_job(unlimited, status=DagsterRunStatus.QUEUED, remote_job_origin=origin)
        assert len(dequeued(instance)) == max_queued_runs()
