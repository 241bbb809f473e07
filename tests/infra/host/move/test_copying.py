import os
import shutil
import time

import pytest

from infra.host.move.copying import Copier
from infra.host.move.devices import _disks_under
from infra.host.move.target import read_mark, write_mark
from infra.host.move.trees import Tree
from resources.errors import OperatorError
from resources.files import opened_folder

pytestmark = pytest.mark.skipif(not shutil.which("rsync"), reason="rsync is not installed")
LONG_AGO_NS = 1_700_000_000 * 10**9


@pytest.fixture
def copier(tmp_path):
    for name in ("old", "ssd"):
        (tmp_path / name).mkdir()
    with opened_folder(tmp_path / "ssd") as lock:
        yield Copier(tmp_path / "ssd", [Tree(tmp_path / "old", tmp_path / "ssd" / "home")], lock)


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
    write_mark(copier.target, copier.trees, is_flushed=False)
    copier.copy()
    assert (tmp_path / "ssd/home/16384").read_text() == "whole"


def test_a_pass_counts_only_once_it_is_on_the_disk(copier, without_sync):
    without_sync.unlink()
    copier.copy()
    assert read_mark(copier.target).is_flushed
    without_sync.symlink_to(shutil.which("false"))
    with pytest.raises(OperatorError, match="did not reach the disk"):
        copier.copy()
    assert not read_mark(copier.target).is_flushed


def test_vanishing_files_are_normal_only_while_the_database_runs(copier, tmp_path, monkeypatch):
    program = tmp_path / "bin" / "rsync"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\n{shutil.which("rsync")} "$@"\necho "file has vanished" >&2\nexit 24\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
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
