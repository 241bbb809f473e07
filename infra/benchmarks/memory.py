"""Measures the memory of processes, and holds the machine to production's memory."""

import mmap
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import psutil

from resources.files.disk import DECIMAL_MB, MB

PRODUCTION_MEMORY_MB = 7936
MIN_LEFT_MB = 4096

T = TypeVar("T")


def process_tree(pid: int | None) -> set[psutil.Process]:
    assert pid is not None
    parent = psutil.Process(pid)
    return {parent, *parent.children(recursive=True)}


def watch_children(work: Callable[[], T], poll_seconds: float) -> tuple[T, int]:
    """Returns the work's result, and the largest RSS in MB seen in any one process that it started."""
    others, peak_bytes = set(psutil.Process().children(recursive=True)), 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(work)
        while wait([running], poll_seconds).not_done:
            for process in set(psutil.Process().children(recursive=True)) - others:
                with suppress(psutil.Error):
                    peak_bytes = max(peak_bytes, process.memory_info().rss)
    return running.result(), round(peak_bytes / DECIMAL_MB)


def pss_mb(processes: Iterable[psutil.Process]) -> int:
    """Returns the processes' memory with shared pages counted once. Outside Linux those are left out."""
    total_bytes = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total_bytes += getattr(memory, "pss", memory.uss)
    return total_bytes // MB


def shared_memory_mb(processes: Iterable[psutil.Process]) -> int:
    """Returns the part of `pss_mb` that is in shared segments, as Postgres's cache is."""
    return sum(_proc_kb(each.pid, "smaps_rollup", "Pss_Shmem") for each in processes) // 1024


def peak_rss_mb(pid: int) -> int:
    """Returns the most that the process has had resident, by Linux's own record."""
    return _proc_kb(pid, "status", "VmHWM") // 1024


def _proc_kb(pid: int, file: str, field: str) -> int:
    with suppress(OSError):
        if found := re.search(rf"^{field}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE):
            return int(found[1])
    return 0


@contextmanager
def held_to_production(total_mb: int) -> Iterator[str | None]:
    """Takes the part of `total_mb` above production's and leaves it idle. Yields why it cannot, or None."""
    excess_mb = total_mb - PRODUCTION_MEMORY_MB
    if excess_mb <= 0:
        yield None
    elif not hasattr(mmap, "MAP_POPULATE") or psutil.swap_memory().total:
        yield "it needs Linux without swap"
    elif psutil.virtual_memory().available // MB - excess_mb < MIN_LEFT_MB:
        yield "other programs hold too much of it"
    else:
        with mmap.mmap(-1, excess_mb * MB, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE) as taken:
            taken.madvise(mmap.MADV_DONTFORK)
            yield None
