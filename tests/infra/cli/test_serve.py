"""What `serve` refuses, and its checks. tests/infra/deploy/test_stack.py starts the processes."""

import os
import socket
import subprocess
import sys
from tempfile import TemporaryDirectory

import pytest

from infra.processes.locks import locked_home
from infra.processes.programs import application_name, programs_by_name
from resources.settings import load_settings
from tazzz_assets.operations.monitoring.metrics import record_metrics
from tests.fixtures.processes import free_ports


@pytest.fixture(autouse=True)
def no_exec(monkeypatch):
    monkeypatch.setattr(
        "infra.processes.standalone._prepare_database", lambda _: pytest.fail("It was not refused.")
    )


@pytest.mark.parametrize(
    ("name", "environment", "words"),
    [
        ("web", {}, "there are api, celery, code, daemon, monitor"),
        ("celery", {}, "until TAZZZ_CELERY_BROKER_URL is set"),
        ("code", {"TAZZZ_CODE_SOCKET": "x" * 110}, "set TAZZZ_CODE_SOCKET"),
        ("celery", {"TAZZZ_CELERY_BROKER_URL": "redis://:sec/ret@127.0.0.1"}, "must look like redis://"),
        ("celery", {"TAZZZ_CELERY_BROKER_URL": "sec/ret"}, "must look like redis://"),
    ],
)
def test_wrong_usage_names_its_cause(tazzz, monkeypatch, name, environment, words):
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    outcome = tazzz("serve", name)
    assert (outcome.status, words in outcome.err, "sec/ret" in outcome.err) == (2, True, False), outcome.err


def test_a_busy_port_and_a_home_under_up_are_refused(tazzz, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("TAZZZ_API_PORT", str(taken.getsockname()[1]))
        assert "in use; free it, or set another TAZZZ_API_PORT" in tazzz("serve", "api").err
    with TemporaryDirectory(dir="/tmp") as home:
        monkeypatch.setenv("TAZZZ_HOME", home)
        with locked_home(load_settings().home):
            assert "`tazzz up` is running" in tazzz("serve", "daemon").err


@pytest.mark.slow
def test_nothing_is_healthy_while_nothing_runs(tazzz, monkeypatch):
    api_port, ui_port, broker_port = free_ports(3)
    monkeypatch.setenv("TAZZZ_API_PORT", str(api_port))
    monkeypatch.setenv("TAZZZ_UI_PORT", str(ui_port))
    monkeypatch.setenv("TAZZZ_CELERY_BROKER_URL", f"redis://:secret@127.0.0.1:{broker_port}")
    for name in programs_by_name(load_settings()):
        outcome = tazzz("serve", name, "--check", "--json")
        assert (outcome.status, outcome.json["is_healthy"], "secret" in outcome.out) == (1, False, False), (
            name
        )


def test_a_silent_process_is_unhealthy_and_anothers_connection_does_not_count(tazzz, db):
    record_metrics(db, keep_days=1)
    assert tazzz("serve", "monitor", "--check").status == 0
    db.execute("UPDATE admin_metric_points SET measured_at = measured_at - interval '4 minutes'")
    assert "last sign of life" in tazzz("serve", "monitor", "--check").out

    own_name = application_name(programs_by_name(load_settings())["search"])
    for name, status in (("tazzz-search@elsewhere", 1), (own_name, 0)):
        db.execute("SELECT set_config('application_name', %s, false)", [name])
        assert tazzz("serve", "search", "--check").status == status


def test_a_broker_without_the_extra_is_explained(tazzz, monkeypatch):
    monkeypatch.setenv("TAZZZ_CELERY_BROKER_URL", "redis://127.0.0.1:1")
    monkeypatch.setitem(sys.modules, "dagster_celery", None)
    assert "needs the extra `celery`" in tazzz("serve", "celery", "--check").err


@pytest.mark.slow
def test_without_a_broker_nothing_imports_celery(tmp_path):
    script = (
        "import sys, pathlib, infra.processes.standalone, infra.processes.health\n"
        "import infra.dagster.definitions\n"
        "infra.dagster.instance.write_instance(pathlib.Path())\n"
        "assert not {'celery', 'dagster_celery', 'kombu', 'redis'} & set(sys.modules)"
    )
    environment = os.environ | {"TAZZZ_CELERY_BROKER_URL": ""}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert "celery" not in (tmp_path / "dagster" / "dagster.yaml").read_text()
