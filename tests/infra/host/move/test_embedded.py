import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from infra.host.move import steps
from infra.host.move.journal import find_unfinished_move
from infra.host.move.planning import make_plan, prepared_copier
from infra.host.move.systems import EmbeddedSystem
from resources.db.connections import connect
from resources.embedded.server import EmbeddedPostgres
from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.operations.backups.dumps import Dump, check_checksum
from tazzz_assets.operations.backups.home_files import read_home_files
from tests.fixtures.dumps import write_as_on_fat
from tests.fixtures.moves import Ledger, copy_home

STEPS = (
    *("Stopping the writers", "Copying the last changes", "Running the final rsync", "Switching"),
    *("Starting on the new disk", "Verifying"),
)
ANYWHERE = ("--dump-to", ".", "--allow-same-device")


class Killed(BaseException):
    """Passes every handler, as SIGKILL does. Locks are let go either way."""


@pytest.fixture
def server(tazzz, stopped_home, tmp_path, monkeypatch):
    monkeypatch.delenv("TAZZZ_DATABASE_URL")
    monkeypatch.setenv("TAZZZ_MIN_FREE_DISK_MB", "0")
    server = copy_home(stopped_home, tmp_path / "home")
    server.start()
    yield server
    for home in (tmp_path / "home", tmp_path / "ssd" / "home"):
        with suppress(OperatorError):
            EmbeddedPostgres(home).stop()


@pytest.fixture
def move_with(server, rsync, tmp_path, monkeypatch):
    """Moves, calling `action` as `step` begins."""
    system = EmbeddedSystem(Settings(_env_file=None, home=tmp_path / "home"))
    monkeypatch.setattr(system, "dump", lambda path, show: Dump(str(path), 0, ""))

    def move(step, action):
        plan = make_plan(
            system, tmp_path / "ssd", tmp_path, rsync=rsync, allow_same_device=True, reserve_mb=0
        )
        with prepared_copier(plan) as copier:
            steps.move(system, copier, tmp_path, lambda text: action() if text == step else None)

    move.recover = lambda: steps.recover_unfinished_move(system, 0)
    return move


def runs_in(server):
    return Path(psutil.Process(server.pid).cwd()).parents[1]


def die():
    raise Killed


def owners_and_modes(folder):
    names = ("", "photos/one.jpg", "postgres/password", "postgres/data", "postgres/data/global/pg_control")
    return [((stat := (folder / name).stat()).st_uid, stat.st_gid, stat.st_mode) for name in names]


def test_a_rehearsal_and_a_move_under_writes_lose_none_and_keep_the_source(tazzz, server, tmp_path):
    ledger, pid, new = Ledger(server), server.pid, tmp_path / "ssd" / "home"
    asked = tazzz("host", "move", "ssd", *ANYWHERE)
    assert (asked.status, new.parent.exists()) == (2, False)
    assert f"to {new} while the system runs" in asked.err
    with ledger.writing():
        rehearsed = tazzz("host", "move", "ssd", "--rehearse", "--yes", "--json").json
        assert rehearsed["predicted_write_stop_seconds"] > rehearsed["catch_up_seconds"] > 0
        assert not (new / "postgres/data/global/pg_control").exists(), "nobody may start a torn copy"
        slow = tazzz("host", "move", "ssd", *ANYWHERE, "--yes", "--max-write-stop-seconds", "1")
        assert ("nothing was stopped" in slow.err, server.pid) == (True, pid)
        (new / "left over").touch()
        moved = tazzz("host", "move", "ssd", *ANYWHERE, "--yes", "--json").json
    ledger.assert_whole_and_writable()
    assert runs_in(server) == new
    assert not (new / "left over").exists()
    assert owners_and_modes(new) == owners_and_modes(Path(moved["old_files"][0]))
    dump, has_checksum = check_checksum(Path(moved["dump"]))
    assert has_checksum
    assert read_home_files(dump) is not None
    assert "already" in tazzz("host", "move", "ssd", *ANYWHERE, "--yes").err

    # With the old files put back by hand, the target holds the newer data, and is nobody's copy.
    server.stop()
    (tmp_path / "home").unlink()
    Path(moved["old_files"][0]).rename(tmp_path / "home")
    assert "holds something else" in tazzz("host", "move", "ssd", *ANYWHERE, "--yes").err


def test_a_dump_without_the_secrets_ends_the_move_before_anything_stops(tazzz, server, tmp_path, monkeypatch):
    (tmp_path / "home/secrets").mkdir(exist_ok=True)
    (tmp_path / "home/secrets/jwt_key").write_text("secret")
    write_as_on_fat(monkeypatch)
    pid, outcome = server.pid, tazzz("host", "move", "ssd", *ANYWHERE, "--yes")
    assert (outcome.status, server.pid) == (1, pid)
    assert "without the secrets" in outcome.err


def test_a_kill_at_any_step_ends_on_the_old_disk_until_the_new_one_may_take_writes(
    server, move_with, tmp_path
):
    ledger = Ledger(server)
    for step in (*STEPS, "Allowing writes"):
        with pytest.raises(Killed):
            move_with(step, die)
        server.start()  # As any command would.
        assert ledger.write() == (step == "Stopping the writers"), step
        side, home = ("old", "home") if step in STEPS else ("new", "ssd/home")
        assert f"on the {side} disk" in move_with.recover()
        assert (runs_in(server), find_unfinished_move(tmp_path / "home")) == (tmp_path / home, None)
        ledger.assert_whole_and_writable()


def test_a_copy_that_is_damaged_or_vanishes_is_given_up(server, move_with, tmp_path):
    ledger, new = Ledger(server), tmp_path / "ssd" / "home"
    ledger.write()
    with connect(server.url) as conn:
        ((table,),) = conn.execute("SELECT pg_relation_filepath('ledger')")
    for damage, cause in (
        (lambda: (new / "postgres/data" / table).write_bytes(b""), "differs in ledger"),
        (lambda: shutil.rmtree(new.parent), "Cannot create"),
    ):
        with pytest.raises(OperatorError, match=f"{cause}.*on the old disk"):
            move_with("Starting on the new disk", damage)
        assert runs_in(server) == tmp_path / "home"
        ledger.assert_whole_and_writable()


def test_files_dropped_around_the_switch_wait_in_the_inbox_of_the_disk_that_is_kept(
    server, move_with, tmp_path
):
    inbox = tmp_path / "home/inbox"
    (inbox / "dealer").mkdir(parents=True)
    with (inbox / "slow.csv").open("w") as upload:
        with pytest.raises(OperatorError, match=r"slow\.csv is still being written.*on the old disk"):
            move_with("Verifying", lambda: (inbox / "after.csv").write_text("after"))
        upload.write("slow")
    move_with("Switching", lambda: (inbox / "dealer/before.csv").write_text("before"))
    assert runs_in(server) == tmp_path / "ssd/home"
    assert sorted(path.read_text() for path in inbox.rglob("*.csv")) == ["after", "before", "slow"]


def test_a_new_server_that_was_promoted_by_hand_is_kept(tazzz, server, move_with, tmp_path, monkeypatch):
    ledger = Ledger(server)
    with pytest.raises(Killed):
        move_with("Verifying", die)
    assert "read-only, as during `tazzz host move`" in tazzz("status").err
    with monkeypatch.context() as patch:  # As `up` under systemd, which cannot write to /var/lib.
        patch.setattr(os, "access", lambda path, mode: path != tmp_path)
        with pytest.raises(OperatorError, match="run the same move again as root"):
            move_with.recover()
    assert runs_in(server) == tmp_path / "ssd" / "home", "it goes on serving reads"
    with connect(server.url) as conn:
        conn.execute("SELECT pg_promote()")
    assert ledger.write()
    assert "on the new disk" in tazzz("host", "move", "ssd", *ANYWHERE, "--yes").err
    ledger.assert_whole_and_writable()


def test_a_command_that_needs_the_database_waits_out_the_final_pass(server, move_with, tmp_path):
    starts = []
    with ThreadPoolExecutor() as pool:

        def start_meanwhile():
            starts.append(pool.submit(server.start))
            with suppress(TimeoutError):
                starts[0].result(timeout=0.5)
            assert not server.is_running()

        move_with("Running the final rsync", start_meanwhile)
    starts[0].result()
    assert runs_in(server) == tmp_path / "ssd" / "home"
    assert not EmbeddedPostgres(tmp_path / "home.before-move" / "home").is_running()


def test_what_is_refused_before_anything_is_copied(tazzz, tmp_path, monkeypatch):
    def refusal(*arguments):
        outcome = tazzz("host", "move", *arguments, "--yes")
        assert outcome.status
        assert not (tmp_path / "ssd").exists()
        return outcome.err

    assert "use --compose" in refusal("ssd", *ANYWHERE)
    monkeypatch.delenv("TAZZZ_DATABASE_URL")
    assert "holds no database" in refusal("ssd", *ANYWHERE)
    (tmp_path / "home/postgres/data").mkdir(parents=True)
    (tmp_path / "used/home").mkdir(parents=True)
    assert "holds something else (home)" in refusal("used", *ANYWHERE)
    assert "one inside the other" in refusal("home/ssd", *ANYWHERE)
    assert "is the new disk mounted" in refusal("mnt/ssd", *ANYWHERE)
    assert "--dump-to" in refusal("ssd")
    assert "on the source's device" in refusal("ssd", "--dump-to", ".")
    assert "cannot go inside" in refusal("ssd", "--dump-to", "home", "--allow-same-device")
    (tmp_path / "usb").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(
            "infra.host.move.planning.disks_of", lambda path: {"sda" if path.name == "home" else "sdb"}
        )
        assert "on the target's device" in refusal("ssd", "--dump-to", "usb")
    with monkeypatch.context() as patch:
        mounts = [SimpleNamespace(mountpoint=str(tmp_path / name)) for name in ("", "home2", "home/backups")]
        patch.setattr(psutil, "disk_partitions", lambda all: mounts)
        assert "home/backups is a mount point inside" in refusal("ssd", *ANYWHERE)
    (tmp_path / "home/photos").symlink_to("../usb")
    assert "photos is a relative link" in refusal("ssd", *ANYWHERE)
    (tmp_path / "home/photos").unlink()
    (tmp_path / "home/photos").symlink_to(tmp_path / "usb")
    monkeypatch.setenv("TAZZZ_MIN_FREE_DISK_MB", str(10**12))
    assert "too small" in refusal("ssd", *ANYWHERE)


def test_an_unlogged_table_is_refused_since_a_standby_empties_it(tazzz, server, tmp_path):
    with connect(server.url) as conn:
        conn.execute("CREATE UNLOGGED TABLE notes AS SELECT 1 AS note")
    outcome = tazzz("host", "move", "ssd", *ANYWHERE, "--yes")
    assert outcome.status == 1
    assert "unlogged tables" in outcome.err
