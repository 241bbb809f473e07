"""What processes hold in memory."""

import re
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from infra.benchmarks.scratch import Scratch
from resources.files.disk import MB


class TimedCommand(NamedTuple):
    document: dict[str, Any]
    seconds: float
    peak_mb: int  # The most that any one of its processes was seen to hold.


def timed_command(
    scratch: Scratch,
    *arguments: object,
    settings: Mapping[str, str] | None = None,
    poll_seconds: float = 0.25,
) -> TimedCommand:
    others = set(psutil.Process().children(recursive=True))
    started, peak_bytes = time.monotonic(), 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(scratch.command, *arguments, settings=settings)
        while wait([running], poll_seconds).not_done:
            for process in set(psutil.Process().children(recursive=True)) - others:
                with suppress(psutil.Error):
                    peak_bytes = max(peak_bytes, process.memory_info().rss)
    return TimedCommand(running.result(), time.monotonic() - started, round(peak_bytes / 10**6))


def process_family(pid: int | None) -> set[psutil.Process]:
    assert pid is not None
    parent = psutil.Process(pid)
    return {parent, *parent.children(recursive=True)}


def pss_mb(processes: Iterable[psutil.Process]) -> int:
    """Pages that processes share count once. Only Linux tells that; elsewhere they do not count."""
    total_bytes = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total_bytes += getattr(memory, "pss", memory.uss)
    return total_bytes // MB


def shared_memory_mb(processes: Iterable[psutil.Process]) -> int:
    """The part of `pss_mb` that is in shared segments, as Postgres's cache is."""
    total_kb = 0
    for process in processes:
        with suppress(OSError):
            rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
            total_kb += sum(map(int, re.findall(r"^Pss_Shmem: +(\d+)", rollup, re.MULTILINE)))
    return total_kb // 1024
