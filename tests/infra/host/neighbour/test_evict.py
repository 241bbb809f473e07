import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from infra.host.docker import ComposeProject, compose, compose_up, docker, list_containers
from infra.host.neighbour import archives, restoring
from infra.host.neighbour.archives import read_manifest, write_manifest
from resources.errors import OperatorError
from tests.fixtures.neighbour import SECRET, snapshot, write

# Dies as by `kill -9` once the fourth call of an archives function has returned, before it is recorded.
KILLED = """
import os, sys
from infra.cli.main import run
from infra.host.neighbour import archives
work, calls = getattr(archives, sys.argv[1]), []
def fatal(*arguments, **options):
    calls.append(work(*arguments, **options))
    if len(calls) == 4:
        os.kill(os.getpid(), 9)
setattr(archives, sys.argv[1], fatal)
run(sys.argv[2:])
"""


def kill_in(function, server, *arguments):
    command = [
        sys.executable,
        "-c",
        KILLED,
        function,
        "host",
        "evict",
        *arguments,
        "--root",
        server.root,
        "-y",
    ]
    assert (
        subprocess.run(command, capture_output=True, timeout=120, check=False).returncode == -signal.SIGKILL
    )


def volume_folders():
    mounts = [(each.service, mount) for each in list_containers("shop") for mount in each.mounts]
    return {service: Path(mount.source) for service, mount in mounts if mount.type == "volume"}


def small_shop(server, *mounts):
    services = {"db": {"volumes": ["data:/data", *mounts]}, "idle": {}}
    project = server.docker.up("shop", server.shop, services, {"data": {}})
    write(server.docker.volume_folder("shop_data") / "rows", "rows")
    return project


def refuses(server, cause, outcome=None):
    outcome = outcome or server.evict()
    assert outcome.status
    assert cause in outcome.err
    assert not any("down" in call for call in server.docker.calls)
    assert not server.archive.exists()


@pytest.mark.slow
def test_the_neighbour_arrives_whole_through_a_kill_on_each_host(server):
    server.add_neighbour()
    old_folders = volume_folders()
    server.fill(old_folders)
    places = {"uploads": server.uploads}
    before = {name: snapshot(folder) for name, folder in (old_folders | places).items()}
    images = {each.service: each.image_id for each in list_containers()}
    server.confirm()

    kill_in("pack", server, server.checklist, "--to", server.archive)
    assert "not finished" in server.host("evict", "--restore", server.archive, "--yes").err
    archived = server.evict()

    assert archived.status == 0
    assert list_containers() == []
    assert {name: snapshot(folder) for name, folder in (old_folders | places).items()} == before
    assert not {"-v", "--volumes", "rm"} & {word for call in server.docker.calls for word in call}
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=server.archive, check=True)
    assert not any(path.stat().st_mode & 0o077 for path in (server.archive, *server.archive.glob("[0-9cm]*")))
    assert SECRET in (server.archive / "cron.txt").read_text()
    assert SECRET not in archived.out + archived.err + (server.archive / "manifest.json").read_text()

    server.become_new_host()
    kill_in("unpack", server, "--restore", server.archive)
    assert list_containers() == []
    restored = server.host("evict", "--restore", server.archive, "--yes")

    new_folders = volume_folders()
    assert restored.status == 0
    assert {name: snapshot(folder) for name, folder in (new_folders | places).items()} == before
    assert (new_folders["minio"] / "sparse").stat().st_blocks < 1000
    assert {each.service: each.image_id for each in list_containers() if each.is_running} == images
    assert (server.shop / ".env").stat().st_mode & 0o777 == 0o600
    assert (server.root / "etc/shop/backend.vars").read_text() == f"KEY={SECRET}\n"
    assert "DNS: point s3.shop.example" in restored.out
    assert "0 3 * * * docker" in restored.out
    assert "--file" not in restored.out

    write(new_folders["redis"] / "dump.rdb", "newer keys")
    assert server.host("evict", "--restore", server.archive, "--yes").status == 0
    assert (new_folders["redis"] / "dump.rdb").read_text() == "newer keys"

    plain_files = (str(server.shop / "compose.yaml"), str(server.shop / "compose.override.yaml"))
    compose_up(replace(server.project, config_files=plain_files))
    assert volume_folders() == new_folders
    assert not (server.shop / restoring.OVERRIDE_FILE).exists()


@pytest.mark.parametrize(
    ("files", "beside", "expected"),
    [
        (["docker-compose.yml"], ".env.example", "docker-compose.override.yml"),
        (["compose.yaml", "compose.override.yaml"], "compose.override.yaml", restoring.OVERRIDE_FILE),
        (["compose.yaml"], "docker-compose.override.yml", restoring.OVERRIDE_FILE),
        (["compose.yaml"], ".env", restoring.OVERRIDE_FILE),
        (["compose.yaml", "live.yaml"], "live.yaml", restoring.OVERRIDE_FILE),
        (["live.yaml"], "live.yaml", restoring.OVERRIDE_FILE),
    ],
)
def test_kept_volumes_neither_replace_nor_hide_a_file_of_the_project(tmp_path, files, beside, expected):
    write(tmp_path / beside, "COMPOSE_FILE=compose.yaml")
    project = ComposeProject("shop", str(tmp_path), tuple(str(tmp_path / name) for name in files))
    manifest = SimpleNamespace(project=project, anonymous_volumes={"redis": {"/data": "a" * 64}})
    assert restoring.override_name(manifest) == expected


@pytest.mark.slow
def test_a_project_that_would_not_come_back_as_it_runs_stays_up(server):
    small_shop(server)
    server.confirm()
    compose_file = server.shop / "compose.yaml"
    whole = compose_file.read_text()
    compose_file.write_text(whole.replace('"idle"', '"renamed"'))
    refuses(server, "cannot start shop-idle-1 again")
    compose_file.write_text(whole)
    pulled = write(server.tmp_path / "pulled", '{"shop-db-1": {"Id": "sha256:newer", "Size": 1}}')
    docker("image", "load", "--input", pulled)
    refuses(server, "shop-db-1 runs another image")


@pytest.mark.slow
def test_only_a_confirmed_current_checklist_and_a_yes_take_a_project_down(server, monkeypatch):
    small_shop(server)
    server.host("inventory", "--out", server.checklist)
    refuses(server, "not confirmed")
    server.confirm(leave="container shop-db-1")
    refuses(server, "tick container shop-db-1")
    server.confirm()
    refuses(
        server, "Archive volume shop_data", server.host("evict", server.checklist, "--to", server.archive)
    )
    refuses(server, "overlaps", server.host("evict", server.checklist, "--to", server.shop / "out", "--yes"))
    refuses(server, "something else", server.host("evict", server.checklist, "--to", server.root, "--yes"))
    with monkeypatch.context() as patch:
        patch.setenv("TAZZZ_MIN_FREE_DISK_MB", str(10**12))
        refuses(server, "the archives need")
    with monkeypatch.context() as patch:
        patch.setenv("TAZZZ_OWN_COMPOSE_PROJECTS", "tazzz, shop")
        refuses(server, "is ours")
    with monkeypatch.context() as patch:
        patch.setenv("TAZZZ_HOME", str(server.shop / "home"))
        refuses(server, "shared with our home")
    write(server.shop / "new.env", "")
    refuses(server, "outdated")


@pytest.mark.slow
def test_a_shared_folder_must_stay_and_the_way_back_starts_what_ran(server):
    compose(small_shop(server, f"{server.uploads}:/uploads"), "stop", "--timeout", "120", "idle")
    server.docker.up(
        "tazzz", server.root / "srv/cars", {"api": {"volumes": [f"{server.uploads}/cars:/photos"]}}
    )
    server.confirm()
    refuses(server, "shared with tazzz-api-1")
    server.confirm(leave="SHARED")

    archived = server.evict("--json", "--no-images")
    undone = server.host("evict", "--undo", server.archive, "--yes")

    assert [part["file"] for part in archived.json["archives"]] == ["01-the-shop.tar", "02-shop_data.tar"]
    assert undone.status == 0
    assert [each.name for each in list_containers() if each.is_running] == ["shop-db-1", "tazzz-api-1"]
    assert "started again" in server.evict().err


@pytest.mark.slow
def test_a_changed_source_is_archived_anew_and_a_restore_overwrites_nothing(server):
    small_shop(server, "./linked:/linked")
    (server.shop / "linked").rmdir()
    (server.shop / "linked").symlink_to(write(server.uploads / "a.jpg", "picture").parent)
    server.confirm()
    assert server.evict("--no-images").status == 0
    write_manifest(server.archive, replace(read_manifest(server.archive), is_complete=False))  # As if killed.
    write(server.docker.volume_folder("shop_data") / "late", "late")
    assert server.evict().status == 0
    for clear_away in (lambda folder: (folder / "late").unlink(), shutil.rmtree):
        clear_away(server.docker.volume_folder("shop_data"))
        assert "The archive stays as it is" in server.evict().err
    server.become_new_host()

    def restore():
        return server.host("evict", "--restore", server.archive, "--yes")

    (archive,) = server.archive.glob("*shop_data.tar")
    whole = archive.read_bytes()
    archive.write_bytes(whole.replace(b"rows\0", b"rowz\0"))
    assert "damaged" in restore().err
    assert server.docker.calls == []
    archive.write_bytes(whole)
    assert "Use --restore" in server.host("evict", "--undo", server.archive, "--yes").err
    theirs = write(server.shop / "compose.yaml", "theirs")
    assert "already holds data" in restore().err
    assert theirs.read_text() == "theirs"
    shutil.rmtree(server.shop)
    assert restore().status == 0
    assert (volume_folders()["db"] / "late").read_text() == "late"
    assert (server.shop / "linked/a.jpg").read_text() == "picture"


@pytest.mark.parametrize(
    "members",
    [
        [("../up", tarfile.REGTYPE, "")],
        [("/absolute", tarfile.REGTYPE, "")],
        [("link", tarfile.SYMTYPE, ".."), ("link/through", tarfile.REGTYPE, "")],
        [("folder", tarfile.DIRTYPE, ""), ("folder", tarfile.SYMTYPE, "..")],
        [("twin", tarfile.LNKTYPE, "../other")],
    ],
)
def test_an_archive_that_could_write_elsewhere_is_refused(tmp_path, members):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for name, kind, link in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.uid = kind, link, tmp_path.stat().st_uid
            archive.addfile(member)

    with pytest.raises(OperatorError, match="could lead outside"):
        archives.check_members(tmp_path / "a.tar", tmp_path / "target", is_folder=True)
