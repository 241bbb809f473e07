"""The deployment files, each before the program that reads it."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml

from infra.processes.connection_budget import connection_budget
from infra.processes.programs import programs_by_name
from resources.capacity import Capacity
from resources.settings import Settings
from resources.settings.rollout import Surface
from tazzz_assets.operations.monitoring.metrics import record_metrics
from tazzz_assets.platforms.registry import REGISTRY
from tests.fixtures.deployment import DEPLOY, PRODUCTION, SERVICES, installed
from tests.test_docs import ROOT, anchors

MACHINE_MB = int(7.75 * 1024)
HOST_MB = 512  # The kernel, Docker and nginx.
RULES = yaml.safe_load((DEPLOY / "alerts.yml").read_text())["groups"][0]["rules"]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def production(**changes):
    return Settings(_env_file=DEPLOY / "production.env", **changes)


def limit_mb(service):
    return int(SERVICES[service]["mem_limit"].removesuffix("m"))


def postgres_option(name):
    return dict(each.split("=") for each in SERVICES["postgres"]["command"][1:])[f"--{name}"]


def compose_command():
    if shutil.which("docker") and run("docker", "compose", "version").returncode == 0:
        return ["docker", "compose"]
    return [installed("docker-compose")]


def test_compose_takes_the_file_once_it_has_a_password(tmp_path):
    folder = shutil.copytree(DEPLOY, tmp_path / "infra" / "deploy")
    example = (DEPLOY / "production.env").read_text()
    command = [*compose_command(), "--file=compose.yaml", "config"]
    (folder / ".env").write_text(example)
    refusal = run(*command, cwd=folder)
    assert refusal.returncode
    assert "set it in .env" in refusal.stderr

    (folder / ".env").write_text(example.replace("POSTGRES_PASSWORD=", "POSTGRES_PASSWORD=c0ffee"))
    result = run(*command, cwd=folder)
    assert result.returncode == 0, result.stderr
    api = yaml.safe_load(result.stdout)["services"]["api"]["environment"]
    assert api["TAZZZ_DATABASE_URL"] == "postgresql://tazzz:c0ffee@postgres:5432/tazzz"
    assert api["CARD_PROJECTION"] == "off"
    network = yaml.safe_load(result.stdout)["networks"]["default"]["ipam"]["config"][0]
    assert api["TAZZZ_TRUSTED_PROXIES"] == network["gateway"]


def test_compose_runs_and_checks_every_process_of_up():
    served = [each["command"][1] for each in SERVICES.values() if each["command"][0] == "serve"]
    assert sorted(served) == sorted(programs_by_name(production()))
    assert all(each["healthcheck"]["test"] and each["restart"] for each in SERVICES.values())


def test_the_limits_fit_the_machine_and_leave_room_for_the_searches():
    assert sum(map(limit_mb, SERVICES)) <= MACHINE_MB - HOST_MB
    assert int(postgres_option("shared_buffers").removesuffix("GB")) * 1024 <= limit_mb("postgres") / 2
    settings = production()
    assert sum(connection_budget(settings).values()) < int(postgres_option("max_connections"))
    for service in ("search", "code"):
        own = SERVICES[service]["environment"]
        reserve_mb, guard_mb = int(own["TAZZZ_MEMORY_RESERVE_MB"]), int(own["TAZZZ_MIN_AVAILABLE_MEMORY_MB"])
        idle = Capacity(limit_mb(service), limit_mb(service) - reserve_mb, reserve_mb, guard_mb, "cgroup")
        assert idle.room_mb() // settings.search_weight_mb(REGISTRY.codes) >= 2 * settings.wanted_searches


def test_nothing_exposes_the_ui():
    ports = [port for each in SERVICES.values() for port in each.get("ports", [])]
    assert [port.partition(":")[0] for port in ports] == ["127.0.0.1"] * 2
    assert not any("network_mode" in each for each in SERVICES.values())
    assert (production().ui_host, production().read_only_ui_port) == ("127.0.0.1", None)
    for name in ("Dockerfile", "tazzz.service", "tazzz@.service"):
        assert not re.search("UI_HOST|EXPOSE", (DEPLOY / name).read_text())
    nginx = (DEPLOY / "nginx.conf").read_text()
    assert set(re.findall(r"(?:proxy_pass|server) (\S+);", nginx)) == {"127.0.0.1:8000", "http://tazzz_api"}


def test_the_image_is_not_roots_and_can_dump_the_database():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    assert re.findall(r"^USER (\d+)", dockerfile, re.MULTILINE) == ["10001"]
    (version,) = re.findall(r"postgresql-client-(\d+)", dockerfile)
    assert SERVICES["postgres"]["image"].startswith(f"postgres:{version}-")
    let_in = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert {each.parent.name for each in ROOT.glob("*/__init__.py")} - set(let_in) == {"tests"}


def test_production_starts_with_everything_new_off():
    settings = production()
    assert {settings.projection_mode(each) for each in Surface} == {"off"}
    assert {settings.dispatch_mode(each) for each in REGISTRY.codes} == {"legacy"}
    assert (settings.max_concurrent_searches, settings.celery_broker_url) == (5, None)
    names = {*PRODUCTION, *(name for each in SERVICES.values() for name in each["environment"])}
    assert {
        each for each in names - Settings.variable_names() if not re.match("POSTGRES|COMPOSE", each)
    } == set()


def test_systemd_takes_the_units(tmp_path):
    for source, name in (("tazzz.service", "tazzz.service"), ("tazzz@.service", "tazzz@api.service")):
        text = (DEPLOY / source).read_text()
        (tmp_path / name).write_text(text.replace("/opt/tazzz/bin/tazzz", sys.executable))
    result = run(installed("systemd-analyze"), "verify", *map(str, tmp_path.iterdir()))
    # A misspelt key is only a warning, and the machine's own units may have some.
    assert (result.returncode, [each for each in result.stderr.splitlines() if "tazzz" in each]) == (0, [])


@pytest.mark.parametrize(
    "arguments", ["check rules alerts.yml", "check config prometheus.yml", "test rules alerts_test.yml"]
)
def test_promtool_passes(arguments):
    result = run(installed("promtool"), *arguments.split(), cwd=DEPLOY)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_alert_has_its_metric_its_test_and_its_page(api, db):
    record_metrics(db, keep_days=1)
    served = set(re.findall(r"^tazzz_\w+", api.get("/metrics").text, re.MULTILINE))
    for rule in RULES:
        assert set(re.findall(r"tazzz_\w+", rule["expr"])) <= served
        assert f"alertname: {rule['alert']}\n" in (DEPLOY / "alerts_test.yml").read_text()
        page, anchor = rule["annotations"]["runbook"].split("#")
        assert anchor in anchors(ROOT / page)
