import multiprocessing
import os
import pwd
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import pytest

from resources.db.connections import connect
from resources.embedded.binaries import ServerAccount
from resources.embedded.server import EmbeddedPostgres
from resources.errors import OperatorError
from resources.files.home import opened_folder
from resources.system import is_alive
from tests.fixtures.processes import eventually

pytestmark = pytest.mark.slow


def ask(url, query):
    with connect(url) as conn:
        return conn.execute(query).fetchone()[0]


def family(server):
    postmaster = psutil.Process(server.pid)
    return [postmaster, *postmaster.children()]


@pytest.fixture(scope="module")
def awkward_server(tmp_path_factory):
    home = tmp_path_factory.mktemp("closed") / ("long " * 30) / "дом \"$HOME\" 100% 'x'"
    server = EmbeddedPostgres(home)
    server.start()
    with connect(server.url) as conn:
        conn.execute("CREATE TABLE kept AS SELECT 42 AS answer")
    yield server
    server.stop()
    shutil.rmtree(home)


@pytest.fixture
def server(awkward_server):
    awkward_server.start()
    return awkward_server


def test_cyrillic_case_is_folded(server):
    assert ask(server.url, "SELECT lower('ЖЁЛТАЯ Лада')") == "жёлтая лада"
    assert ask(server.url, "SELECT 'Москвич' ILIKE 'мОСК%'")
    assert ask(server.url, "SELECT to_tsvector('simple', 'ЛАДА')::text") == "'лада':1"


def test_tuning_applies_and_alter_system_overrides_it(server):
    assert ask(server.url, "SHOW jit") == "off"
    compressions = ask(
        server.url, "SELECT enumvals FROM pg_settings WHERE name = 'default_toast_compression'"
    )
    assert ask(server.url, "SHOW default_toast_compression") == ("lz4" if "lz4" in compressions else "pglz")
    with connect(server.url) as conn:
        conn.execute("ALTER SYSTEM SET work_mem = '7MB'")
    server.stop()
    server.start()
    assert ask(server.url, "SHOW work_mem") == "7MB"


def test_nobody_gets_in_without_the_password(server):
    parts = urlsplit(server.url)
    for url in (server.url.replace(f":{parts.password}", ""), server.url.replace(parts.password, "guess")):
        with pytest.raises(OperatorError, match="password"):
            connect(url)
    assert ask(server.url, "SHOW unix_socket_directories") == ""
    assert ask(server.url, "SHOW listen_addresses") == "127.0.0.1"
    assert (server.data.parent / "password").stat().st_mode & 0o077 == 0
    assert psutil.Process(server.pid).uids().effective != 0


def test_stop_ends_every_process_and_start_brings_back_the_same_database(server):
    url, processes = server.url, family(server)
    assert not server.start()
    with connect(url, autocommit=False) as busy:
        busy.execute("DELETE FROM kept")
        assert server.stop()
        busy.close()
    assert not any(map(is_alive, processes))
    assert not server.is_running()
    assert not server.stop()
    assert server.start()
    assert ask(url, "SELECT answer FROM kept") == 42


@pytest.mark.parametrize("pid_file", ["as left", "empty", "names a stranger"])
def test_starts_after_a_power_cut(server, pid_file):
    processes = family(server)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: not any(map(is_alive, processes)))
    file = server.data / "postmaster.pid"
    # Of the server's own user, which is the case that Postgres cannot tell from a live server.
    stranger = subprocess.Popen(["sleep", "600"], user=ServerAccount.for_data(server.data).uid, cwd="/")
    try:
        if pid_file == "empty":
            file.write_text("")
        elif pid_file == "names a stranger":
            file.write_text(f"{stranger.pid}\n" + file.read_text().partition("\n")[2])
        assert not server.is_running()
        assert not server.stop()
        assert server.start()
        assert ask(server.url, "SELECT answer FROM kept") == 42
        assert stranger.poll() is None
    finally:
        stranger.kill()
        stranger.wait()


def test_moves_to_another_port_when_its_own_is_taken(server):
    port = urlsplit(server.url).port
    server.stop()
    with socket.create_server(("127.0.0.1", port)):
        server.start()
    assert urlsplit(server.url).port != port
    assert ask(server.url, "SELECT answer FROM kept") == 42


def test_a_copy_of_a_running_home_is_a_server_of_its_own(server, tmp_path):
    with connect(server.url) as conn:
        conn.execute("CHECKPOINT")
    shutil.copytree(server.data.parent, tmp_path / "postgres")
    copy = EmbeddedPostgres(tmp_path)
    assert not copy.stop()
    assert copy.start()
    try:
        with connect(copy.url) as conn:
            conn.execute("UPDATE kept SET answer = 0")
    finally:
        copy.stop()
    assert ask(server.url, "SELECT answer FROM kept") == 42


def test_a_server_started_by_hand_keeps_its_pid_file(server):
    pg_ctl = [psutil.Process(server.pid).cmdline()[0].removesuffix("postgres") + "pg_ctl"]
    server.stop()
    account = ServerAccount.for_data(server.data)
    with opened_folder(server.data) as descriptor, server.log.open("ab") as log:
        account.run([*pg_ctl, "start"], data=(server.data, descriptor), log=log)
        try:
            with pytest.raises(OperatorError, match="started by hand"):
                server.start()
        finally:
            assert account.run([*pg_ctl, "stop"], data=(server.data, descriptor)).returncode == 0


def test_a_server_that_cannot_start_says_why(server):
    server.stop()
    overrides = server.data / "postgresql.auto.conf"
    overrides.write_text("shared_preload_libraries = 'absent_library'\n")
    try:
        with pytest.raises(OperatorError, match=r"did not start: .*absent_library.*postgres\.log"):
            server.start()
    finally:
        overrides.write_text("")


def test_racing_commands_share_one_server_beside_another_homes(tmp_path, server):
    # What an interrupted first start leaves.
    (tmp_path / "postgres" / "data.draft" / "base").mkdir(parents=True)
    racers = [EmbeddedPostgres(tmp_path) for _ in range(4)]
    try:
        with ThreadPoolExecutor(len(racers)) as pool:
            assert sorted(pool.map(EmbeddedPostgres.start, racers)) == [False, False, False, True]
        assert ask(racers[0].url, "SELECT to_regclass('kept')") is None
    finally:
        racers[0].stop()
    assert server.is_running()


def serve_as_nobody(home):
    nobody = pwd.getpwnam("nobody")
    os.chown(home, nobody.pw_uid, nobody.pw_gid)
    os.setgroups([])
    os.setgid(nobody.pw_gid)
    os.setuid(nobody.pw_uid)
    server = EmbeddedPostgres(home / "a b")
    server.start()
    try:
        assert ask(server.url, "SELECT lower('Я')") == "я"
    finally:
        server.stop()


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs as an ordinary user")
def test_works_as_an_ordinary_user(public_folder, server, monkeypatch):
    programs = psutil.Process(server.pid).cmdline()[0].removesuffix("postgres")
    monkeypatch.setenv("PATH", programs)
    # Forked, because that user may be unable to run this Python.
    child = multiprocessing.get_context("fork").Process(target=serve_as_nobody, args=[public_folder])
    child.start()
    child.join()
    assert child.exitcode == 0


def test_a_home_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(OperatorError, match="Cannot create the folder"):
        EmbeddedPostgres(tmp_path / "home").start()
