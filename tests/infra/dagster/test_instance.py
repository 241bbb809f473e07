import secrets
import time
from urllib.parse import quote, urlsplit

import pytest
from dagster import DagsterInstance, DagsterRun, DagsterRunStatus
from dagster_postgres.event_log import event_log
from dagster_postgres.run_storage import run_storage
from dagster_postgres.schedule_storage import schedule_storage

from infra.dagster.instance import create_schema, dagster_environment, write_dagster_home
from infra.dagster.pool import keep_storage_connections
from infra.dagster.serve_definitions import prepare_storage
from resources.db.connections import connect
from resources.errors import OperatorError
from tests.fixtures.processes import eventually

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
        limits = instance.get_concurrency_config().run_queue_config.tag_concurrency_limits
    assert {"key": "tazzz/kind", "value": {"applyLimitPerUniqueValue": True}, "limit": 1} in limits
    assert tenant.info.user not in shown
    assert db.execute("SELECT count(*) FROM tazzz_dagster.event_logs").fetchone() == (1,)
    assert db.execute("SELECT to_regclass('public.runs')").fetchone() == (None,)


def test_a_run_has_its_true_age_on_a_server_in_another_zone(tenant, db):
    db.execute(f"ALTER ROLE {tenant.info.user} SET timezone = 'Europe/Moscow'")
    with DagsterInstance.get() as instance:
        record = instance.get_run_record_by_id(add_run(instance, DagsterRunStatus.STARTED))
    assert record.create_timestamp.timestamp() == pytest.approx(time.time(), abs=600)


def test_instances_share_a_kept_connection_and_replace_a_dead_one(tenant, db, monkeypatch):
    def sessions():
        query = "SELECT pid FROM pg_stat_activity WHERE usename = %s AND pid <> %s"
        return set(db.execute(query, [tenant.info.user, tenant.info.backend_pid]))

    def use_storage():
        with DagsterInstance.get() as instance:
            instance.report_run_failed(instance.get_run_by_id(add_run(instance, DagsterRunStatus.STARTED)))
            instance.all_instigator_state()

    for module in (event_log, run_storage, schedule_storage):
        monkeypatch.setattr(module, "create_pg_engine", module.create_pg_engine)  # To be put back.
    keep_storage_connections(1)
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
