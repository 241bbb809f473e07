import os
import shutil
import struct
import time
from dataclasses import replace

import pytest

from infra.host.files import _disks_under
from infra.host.move.copying import (
    ACCESS_ACL,
    DEFAULT_ACL,
    Copier,
    find_rsync,
    read_copy_state,
    write_copy_state,
)
from infra.host.move.trees import MovedTree
from resources.embedded import binaries
from resources.errors import OperatorError
from resources.files.home import opened_folder
from tests.fixtures.programs import write_channel

LONG_AGO_NS = 1_700_000_000 * 10**9


@pytest.fixture
def copier(rsync, tmp_path):
    for name in ("old", "ssd"):
        (tmp_path / name).mkdir()
    with opened_folder(tmp_path / "ssd") as lock:
        yield Copier(rsync, tmp_path / "ssd", [MovedTree(tmp_path / "old", tmp_path / "ssd" / "home")], lock)


def write(path, text, modified_ns):
    path.write_text(text)
    os.utime(path, ns=(modified_ns, modified_ns))


@pytest.mark.parametrize("is_same_tick", [False, True])
def test_a_page_rewritten_within_the_second_or_the_tick_is_copied(copier, tmp_path, is_same_tick):
    first_ns = time.time_ns() + 10**12 if is_same_tick else LONG_AGO_NS + 1
    write(tmp_path / "old/16384", "before", first_ns)
    copier.copy()
    write(tmp_path / "old/16384", "after!", first_ns if is_same_tick else first_ns + 4_000_000)
    copier.copy(is_final=True)
    assert (tmp_path / "ssd/home/16384").read_text() == "after!"


def test_after_a_pass_that_was_cut_short_contents_are_compared(copier, tmp_path):
    write(tmp_path / "old/16384", "whole", LONG_AGO_NS)
    copier.copy()
    write(tmp_path / "ssd/home/16384", "\0" * 5, LONG_AGO_NS)
    write_copy_state(copier.target, copier.trees, is_flushed=False)
    copier.copy()
    assert (tmp_path / "ssd/home/16384").read_text() == "whole"


def acl_for(user_id):
    """The owner has every right, and that user may read and enter."""
    entries = [(0x01, 7, -1), (0x02, 5, user_id), (0x04, 0, -1), (0x10, 5, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def rights(folder):
    return {
        path.relative_to(folder): (
            path.stat().st_mode,
            {name: os.getxattr(path, name) for name in os.listxattr(path)},
        )
        for path in (folder, *folder.rglob("*"))
    }


@pytest.mark.parametrize("is_built_without_acls", [False, True])
def test_acls_are_kept_and_none_is_inherited_from_the_new_disk(copier, tmp_path, is_built_without_acls):
    if is_built_without_acls:
        copier = replace(copier, rsync=copier.rsync._replace(copies_acls=False))
    old = tmp_path / "old"
    (old / "photos").mkdir()
    for name in ("plain", "shared", "photos/one.jpg"):
        (old / name).write_text(name)
    (old / "link").symlink_to("shared")
    try:
        os.setxattr(tmp_path / "ssd", DEFAULT_ACL, acl_for(1))
    except OSError:
        pytest.skip("this file system has no ACLs")
    os.setxattr(old / "photos", DEFAULT_ACL, acl_for(2))
    os.setxattr(old / "photos/one.jpg", ACCESS_ACL, acl_for(3))
    copier.copy()
    os.setxattr(old / "shared", ACCESS_ACL, acl_for(4))
    copier.copy(is_final=True)
    assert rights(tmp_path / "ssd/home") == rights(old)


def test_a_pass_counts_only_once_it_is_on_the_disk(copier, without_sync):
    without_sync.unlink()
    copier.copy()
    assert read_copy_state(copier.target).is_flushed
    without_sync.symlink_to(shutil.which("false"))
    with pytest.raises(OperatorError, match="did not reach the disk"):
        copier.copy()
    assert not read_copy_state(copier.target).is_flushed


def test_vanishing_files_are_normal_only_while_the_database_runs(copier, tmp_path):
    program = tmp_path / "bin" / "rsync"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\n"{copier.rsync.program}" "$@"\necho "file has vanished" >&2\nexit 24\n')
    program.chmod(0o755)
    copier = replace(copier, rsync=copier.rsync._replace(program=program))
    copier.copy()
    with pytest.raises(OperatorError, match="status 24: file has vanished"):
        copier.copy(is_final=True)


def test_a_partition_and_a_logical_volume_count_as_their_disk(tmp_path):
    """The layout of /sys/block."""
    for name in ("sda1", "sda2"):
        (tmp_path / "sda" / name).mkdir(parents=True)
        (tmp_path / "sda" / name / "partition").touch()
    (tmp_path / "dm-0/slaves").mkdir(parents=True)
    (tmp_path / "dm-0/slaves/sda2").symlink_to(tmp_path / "sda/sda2")
    assert _disks_under(tmp_path / "dm-0") == _disks_under(tmp_path / "sda/sda1") == {"sda"}


def script(version, capabilities="ACLs, xattrs"):
    return f"#!/bin/sh\necho 'rsync  version {version}  protocol version 31'\necho '{capabilities}'\n"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Where the machine's rsync would be. It has none yet."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(binaries, "downloads_folder", lambda: tmp_path / "downloads")
    return tmp_path / "rsync"


def test_an_installed_rsync_is_used_if_it_can_copy_exactly_and_else_one_is_fetched_once(installed, tmp_path):
    channel = write_channel(
        tmp_path / "channel", "rsync", "3.4.1", {"rsync": script("3.4.1", "no ACLs, xattrs")}
    )
    fetched = find_rsync(channel.as_uri())
    assert fetched == (tmp_path / "downloads/rsync/bin/rsync", False)
    shutil.rmtree(channel)
    installed.touch(0o755)
    for unfit in (script("3.1.2"), script("3.2.7", "ACLs, no xattrs"), "not a program"):
        installed.write_text(unfit)
        assert find_rsync(channel.as_uri()) == fetched
    installed.write_text(script("3.1.3"))
    assert find_rsync(channel.as_uri()) == (installed, True)


def test_a_failed_fetch_says_what_to_do(installed, tmp_path):
    with pytest.raises(
        OperatorError, match=r"^rsync .* is not installed and could not be fetched .* mirror\.$"
    ):
        find_rsync((tmp_path / "absent").as_uri())
