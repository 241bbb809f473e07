import secrets
from urllib.parse import quote, urlsplit

import pytest
from dagster import DagsterInstance, DagsterRun, DagsterRunStatus

from infra.dagster_instance import create_schema, dagster_environment, write_dagster_home
from infra.serve_definitions import prepare_storage
from resources.database import connect
from resources.errors import OperatorError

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
