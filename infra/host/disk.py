"""Measures a disk past the page cache, one read at a time as a query does, and sizes a new one."""

import errno
import fcntl
import mmap
import os
import random
import resource
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import psycopg
from msgspec import Struct

from infra.host.files import first_line
from resources.capacity import measure_capacity
from resources.db.connections import connect, database_url
from resources.errors import OperatorError, UsageError
from resources.files.disk import MB, require_free_space
from resources.settings import Settings
from tazzz_assets.cards.store.planning import database_volume
from tazzz_assets.operations.monitoring.capacity import NewDisk, measure_storage, size_new_disk

TARGET_MS = 0.3
BLOCK_BYTES = 4096


class DiskSpeed(Struct, frozen=True, kw_only=True):
    path: str
    file_mb: int
    random_read_ms: float  # This is the mean.
    random_read_p50_ms: float
    random_read_p99_ms: float
    iops: int
    sequential_mb_per_s: float  # These are millions of bytes, as fio and vendors count.
    target_ms: float = TARGET_MS
    is_direct: bool  # The filesystem took O_DIRECT.
    is_past_cache: bool  # The kernel counted the reads as a device's.
    meets_target: bool | None  # It is None unless the reads went past the cache.


def measure_disk(
    folder: Path, file_mb: int, seconds: float, reserve_mb: int, show: Callable[[str], None]
) -> DiskSpeed:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name one on the disk to measure.")
    require_free_space(folder, "the test file (--size-mb) needs", file_mb * MB, reserve_mb)
    try:
        # The file has no name, so not even a kill leaves it behind.
        with tempfile.TemporaryFile(dir=folder) as file:
            for written_mb in range(file_mb):
                show(f"Writing {written_mb:,} of {file_mb:,} MB")
                file.write(os.urandom(MB))  # Holes, zeros and repeats can be read without the disk.
            file.flush()
            os.fsync(file.fileno())
            show("Reading")
            return _time_reads(folder, file.fileno(), file_mb, seconds)
    except OSError as error:
        raise OperatorError(f"Cannot measure {folder}: {error.strerror}.") from error


def describe_verdict(speed: DiskSpeed) -> str:
    if speed.meets_target is None:
        return "Not judged: these reads were not shown to reach a device, so the figures may be memory's."
    method = (
        "" if speed.is_direct else " This filesystem has no O_DIRECT; the cache was dropped after each read."
    )
    return (
        f"The disk {'meets' if speed.meets_target else 'misses'} the target of {speed.target_ms} ms.{method}"
    )


def recommend_disk(settings: Settings, folder: Path, months: int) -> tuple[NewDisk, str]:
    """Returns the size of a new disk, and what it is based on. It creates no database on a new server."""
    basis = "there is no database here"
    if settings.database_url or database_volume(settings):
        try:
            with connect(database_url(settings)) as conn:
                storage = measure_storage(conn, settings, measure_capacity(settings))
        except (OperatorError, psycopg.errors.UndefinedTable) as error:
            basis = f"without the database: {first_line(error)}"
        else:
            used_mb, growth = storage.disk_used_mb or storage.database_mb, storage.disk_growth_mb_per_day
            return size_new_disk(used_mb, storage.missing_cards_mb, growth, months), storage.growth_basis
    return size_new_disk(shutil.disk_usage(folder).used // MB, 0, None, months), basis


def _time_reads(folder: Path, descriptor: int, file_mb: int, seconds: float) -> DiskSpeed:
    block, megabyte = mmap.mmap(-1, BLOCK_BYTES), mmap.mmap(-1, MB)  # O_DIRECT needs aligned buffers.
    is_direct = _try_direct_io(descriptor, block)
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_RANDOM)
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)

    def read_seconds(buffer: mmap.mmap, offset: int) -> float:
        started = time.perf_counter()
        os.preadv(descriptor, [buffer], offset)
        elapsed = time.perf_counter() - started
        if not is_direct:
            os.posix_fadvise(descriptor, offset, len(buffer), os.POSIX_FADV_DONTNEED)
        return elapsed

    counted_before, deadline = _device_bytes_read(), time.monotonic() + seconds
    waits: list[float] = []
    while not waits or time.monotonic() < deadline:
        waits.append(read_seconds(block, random.randrange(0, file_mb * MB, BLOCK_BYTES)))
    is_past_cache = _device_bytes_read() - counted_before >= 0.9 * len(waits) * BLOCK_BYTES
    sequential_seconds = sum(read_seconds(megabyte, offset) for offset in range(0, file_mb * MB, MB))
    waits.sort()
    mean_ms = fmean(waits) * 1000
    return DiskSpeed(
        path=str(folder),
        file_mb=file_mb,
        random_read_ms=round(mean_ms, 4),
        random_read_p50_ms=round(waits[len(waits) // 2] * 1000, 4),
        random_read_p99_ms=round(waits[len(waits) * 99 // 100] * 1000, 4),
        iops=round(1000 / mean_ms),
        sequential_mb_per_s=round(file_mb * MB / 1e6 / sequential_seconds, 1),
        is_direct=is_direct,
        is_past_cache=is_past_cache,
        meets_target=mean_ms <= TARGET_MS if is_past_cache else None,
    )


def _try_direct_io(descriptor: int, block: mmap.mmap) -> bool:
    flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags | os.O_DIRECT)
        os.preadv(descriptor, [block], 0)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags)
        return False
    return True


def _device_bytes_read() -> int:
    """Returns what this process has read from devices: tmpfs takes O_DIRECT, but answers from memory."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_inblock * 512
