import errno
import fcntl
import os
from pathlib import Path

import pytest

from infra.host import disk
from tazzz_assets.operations.monitoring.capacity import NewDisk, size_new_disk
from tests.fixtures.cars import save_many

SMALL = ("--size-mb", 4, "--seconds", 0.05, "--json")


def test_a_measurement_is_judged_sized_and_leaves_nothing(tazzz, db, tmp_path):
    save_many(db, 2)
    (tmp_path / "disk").mkdir()

    figures = tazzz("host", "disk", tmp_path / "disk", *SMALL).json

    assert figures["iops"] == pytest.approx(1000 / figures["random_read_ms"], rel=0.1, abs=1)
    assert figures["sequential_mb_per_s"] > 0
    assert (figures["meets_target"] is None) != figures["is_past_cache"]
    assert figures["new_disk"]["recommended_gb"] == 120
    assert list((tmp_path / "disk").iterdir()) == []


@pytest.mark.parametrize(("target_ms", "status"), [(1e6, 0), (0, 1)])
def test_strict_fails_a_disk_that_misses_the_target(tazzz, tmp_path, monkeypatch, target_ms, status):
    monkeypatch.setattr(disk, "TARGET_MS", target_ms)
    monkeypatch.setattr(disk, "_device_bytes_read", iter([0, 10**15]).__next__)

    assert tazzz("host", "disk", tmp_path, "--strict", *SMALL).status == status


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="there is no tmpfs to write to")
def test_memory_is_not_taken_for_a_fast_disk():
    assert disk.measure_disk(Path("/dev/shm"), 1, 0.02, 0, str).meets_target is None


def test_a_filesystem_without_direct_reads_is_measured_and_named(tmp_path, monkeypatch):
    def refusing(descriptor, command, flags=0, real=fcntl.fcntl):
        if flags & os.O_DIRECT:
            raise OSError(errno.EINVAL, "Invalid argument")
        return real(descriptor, command, flags)

    monkeypatch.setattr(fcntl, "fcntl", refusing)

    assert not disk.measure_disk(tmp_path, 1, 0.02, 0, str).is_direct


def test_a_full_disk_and_a_missing_folder_are_refused(tazzz, tmp_path, monkeypatch):
    assert tazzz("host", "disk", tmp_path / "absent").status == 2
    monkeypatch.setenv("TAZZZ_MIN_FREE_DISK_MB", str(10**12))
    assert "MB free" in tazzz("host", "disk", tmp_path).err


def test_a_new_disk_holds_the_used_the_projections_the_growth_and_three_tenths_more():
    assert size_new_disk(95_367, 1_907, 95.367, 24) == NewDisk(100.0, 2.0, 73.0, 52.5, 228)
    assert size_new_disk(1000, 0, None, 24).recommended_gb == 120
