"""Through the stand-in `docker`, whose postgres container is a real server on the volume's folder."""

import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from infra.host.docker import list_containers
from infra.host.move.compose import ComposeSystem
from resources.embedded.binaries import ServerAccount, find_binaries
from resources.errors import OperatorError
from tazzz_assets.operations.backups.dumps import check_checksum
from tazzz_assets.operations.backups.home_files import read_home_files
from tests.fixtures.dumps import write_as_on_fat
from tests.fixtures.moves import Ledger, copy_home

SERVER = """
import json, os, pathlib, sys
from resources.embedded.server import EmbeddedPostgres
getattr(EmbeddedPostgres(pathlib.Path(json.loads(os.environ["MOUNTS"])["/db"])), sys.argv[1])()
"""
COMMAND = ("host", "move", "ssd", "--compose", "tazzz", "--dump-to", ".", "--allow-same-device", "--yes")


@pytest.fixture
def server(docker_host, stopped_home, tmp_path, monkeypatch):
    monkeypatch.setenv("TAZZZ_MIN_FREE_DISK_MB", "0")
    variables = {"POSTGRES_USER": "tazzz", "PGDATA": "/db/postgres/data"}
    services = {
        "postgres": {"image": "library/postgres:15", "environment": variables, "volumes": ["database:/db"]},
        "api": {"volumes": ["home:/home"], "environment": {"TAZZZ_HOME": "/home"}},
        "daemon": {"volumes": ["home:/home", f"{tmp_path}/elsewhere:/backups"]},
    }
    docker_host.up("tazzz", tmp_path / "app", services, {"database": {}, "home": {}})
    (docker_host.volume_folder("tazzz_home") / "jwt_key").write_text("secret")
    (docker_host.volume_folder("tazzz_home") / "news-rules.toml").write_text("# ours")
    server = copy_home(stopped_home, docker_host.volume_folder("tazzz_database"))
    server.start()
    url, programs = urlsplit(server.url), find_binaries(ServerAccount.for_data(server.data), None, "")
    variables = (
        f"PATH={programs}",
        f"PGHOST={url.hostname}",
        f"PGPORT={url.port}",
        f"PGPASSWORD={url.password}",
    )
    docker_host.on("postgres", "exec", ["env", *variables])
    for event in ("start", "stop"):
        docker_host.on("postgres", event, [sys.executable, "-P", "-c", SERVER, event])
    yield server
    server.stop()


def test_volumes_and_the_application_folder_move_together_or_not_at_all(tazzz, docker_host, server, tmp_path):
    ids = {each.service: each.id for each in list_containers("tazzz")}
    folders = [tmp_path / "app", *map(docker_host.volume_folder, ("tazzz_database", "tazzz_home"))]
    ledger = Ledger(server)
    ledger.write()
    docker_host.fail_once("start", ids["api"], message="the API does not start")
    failed = tazzz(*COMMAND)
    assert "the API does not start. The system runs on the old disk" in failed.err
    assert f"{tmp_path}/elsewhere stays where it is" in failed.err
    assert not any(each.is_symlink() for each in folders)
    assert all(each.is_running for each in list_containers("tazzz"))
    ledger.assert_whole_and_writable()

    earlier_calls = len(docker_host.calls)
    with ledger.writing():
        moved = tazzz(*COMMAND, "--json").json
    ledger.assert_whole_and_writable()
    assert [each.resolve().parent for each in folders] == [tmp_path / "ssd"] * 3
    assert Path(psutil.Process(server.pid).cwd()).is_relative_to(tmp_path / "ssd")
    assert (tmp_path / "ssd/volume-tazzz_home/jwt_key").read_text() == "secret"
    assert read_home_files(check_checksum(Path(moved["dump"]))[0]) == {"news-rules.toml": b"# ours"}
    assert (Path(moved["old_files"][0]) / "compose.yaml").exists()
    assert all(each.is_running for each in list_containers("tazzz"))
    stops = [call[3:] for call in docker_host.calls[earlier_calls:] if call[0] == "stop"]
    assert stops[:2] == [[ids["daemon"]], [ids["postgres"]]], "the API goes on reading"


def test_a_dump_without_the_secrets_is_reported(docker_host, server, tmp_path, monkeypatch):
    (secrets := docker_host.volume_folder("tazzz_home") / "secrets").mkdir()
    (secrets / "jwt_key").write_text("secret")
    write_as_on_fat(monkeypatch)
    with pytest.raises(OperatorError, match="without the secrets"):
        ComposeSystem("tazzz").dump(tmp_path / "site.dump", print)


def test_a_project_whose_folder_another_container_mounts_is_refused(tazzz, docker_host, server, tmp_path):
    assert "no container" in tazzz("host", "move", "ssd", "--compose", "other", "--rehearse").err
    docker_host.up("neighbour", tmp_path / "neighbour", {"web": {"volumes": [f"{tmp_path}/app/static:/www"]}})
    assert "neighbour-web-1, which is not of tazzz, mounts what would move" in tazzz(*COMMAND).err
