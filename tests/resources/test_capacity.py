from types import SimpleNamespace

import pytest

from resources.capacity import Capacity, measure_capacity
from resources.files.disk import MB
from resources.settings import Settings

NO_LIMIT_V1 = 9223372036854771712


@pytest.fixture
def measure(tmp_path, monkeypatch):
    """On a machine of 8,000 MB with 6,000 available, whose cgroup tree is made of the given files."""
    machine = SimpleNamespace(total=8000 * MB, available=6000 * MB)
    monkeypatch.setattr("psutil.virtual_memory", lambda: machine)

    def measured(membership="", mount="", files=None, root="/", **settings):
        (tmp_path / "cgroup").write_text(membership)
        (tmp_path / "mountinfo").write_text(
            f"40 36 0:36 {root} {tmp_path}/the\\040tree rw shared:9 - {mount}\n"
        )
        for name, content in (files or {}).items():
            path = tmp_path / "the tree" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{content}\n")
        return measure_capacity(Settings(_env_file=None, **settings), proc=tmp_path)

    return measured


def test_without_cgroups_it_is_the_machine(measure):
    assert measure() == Capacity(8000, 6000, 2048, 256, "machine")


def test_a_parents_limit_holds_and_only_the_cache_that_can_be_dropped_is_available(measure):
    stat = f"file {900 * MB}\nshmem {400 * MB}\ninactive_file {300 * MB}\nactive_file {200 * MB}"
    files = {
        "slice/unit/memory.max": "max",
        "slice/unit/memory.current": 100 * MB,
        "slice/memory.max": 3000 * MB,
        "slice/memory.current": 2500 * MB,
        "slice/memory.stat": stat,
    }
    assert measure("0::/slice/unit", "cgroup2 cgroup2 rw", files) == Capacity(3000, 1000, 1500, 256, "cgroup")


def test_the_tightest_limit_and_the_least_room_may_be_different_groups(measure):
    files = {
        "slice/unit/memory.max": "max",
        "slice/unit/memory.high": 2000 * MB,
        "slice/unit/memory.current": 100 * MB,
        "slice/memory.max": 4000 * MB,
        "slice/memory.current": 3700 * MB,
    }
    capacity = measure("0::/slice/unit", "cgroup2 cgroup2 rw", files)
    assert (capacity.total_mb, capacity.available_mb) == (2000, 300)


@pytest.mark.parametrize(("own", "inherited"), [(1000 * MB, 1000 * MB), (NO_LIMIT_V1, 1000 * MB)])
def test_a_v1_container_sees_its_own_group_as_the_root(measure, own, inherited):
    files = {
        "memory.limit_in_bytes": own,
        "memory.usage_in_bytes": 900 * MB,
        "memory.stat": f"hierarchical_memory_limit {inherited}\ntotal_inactive_file {500 * MB}",
    }
    capacity = measure("4:memory:/docker/a1\n0::/", "cgroup cgroup rw,memory", files, root="/docker/a1")
    assert (capacity.total_mb, capacity.available_mb) == (1000, 600)


def test_an_unlimited_v1_group_changes_nothing(measure):
    files = {"memory.limit_in_bytes": NO_LIMIT_V1, "memory.usage_in_bytes": 7900 * MB}
    assert measure("4:memory:/", "cgroup cgroup rw,memory", files) == measure()


def test_room_is_the_lesser_of_the_budget_left_and_the_memory_available(measure):
    capacity = measure(memory_reserve_mb=1000)
    assert [capacity.room_mb(admitted) for admitted in (0, 3000, 9000)] == [6000 - 256, 4000, 0]


def test_this_machine_can_be_measured():
    capacity = measure_capacity(Settings(_env_file=None))
    assert 0 < capacity.available_mb <= capacity.total_mb
