"""On a folder that stands in for the kernel's tree."""

import os
from pathlib import Path

import pytest

from infra.benchmarks.speed import memory_limit


@pytest.fixture
def own_group(tmp_path, monkeypatch):
    (group := tmp_path / "memory" / "own").mkdir(parents=True)
    (group / "memory.limit_in_bytes").write_text("1")
    (tmp_path / "cgroup").write_text("4:memory:/own\n0::/\n")
    monkeypatch.setattr(memory_limit, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(memory_limit, "OWN_GROUPS", tmp_path / "cgroup")
    return group


def test_only_a_new_child_group_is_limited_and_the_process_returns_from_it(own_group, monkeypatch):
    def mkdir_as_the_kernel(path):
        os.makedirs(path)  # noqa: PTH103
        (path / "memory.limit_in_bytes").touch()

    monkeypatch.setattr(Path, "mkdir", mkdir_as_the_kernel)
    with memory_limit.held_to_production() as obstacle:
        (child,) = own_group.glob("tazzz-bench-*")
        assert (obstacle, int((child / "memory.limit_in_bytes").read_text())) == (None, 7.75 * 2**30)
        assert int((child / "cgroup.procs").read_text()) == os.getpid()
    assert int((own_group / "cgroup.procs").read_text()) == os.getpid()
    assert (own_group / "memory.limit_in_bytes").read_text() == "1"


def test_a_group_without_the_memory_controller_is_reported_and_removed(own_group):
    with memory_limit.held_to_production() as obstacle:
        assert "memory.limit_in_bytes: No such file" in obstacle
    assert [path.name for path in own_group.iterdir()] == ["memory.limit_in_bytes"]
