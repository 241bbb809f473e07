"""Holding the machine, page cache included, to production's memory: the rest is taken and left idle."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from infra.benchmarks.speed.site import PRODUCTION_MEMORY_MB
from resources.files.disk import MB

MIN_LEFT_MB = 4096


@contextmanager
def held_to_production(total_mb: int) -> Iterator[str | None]:
    """Yields why it could not, or None. `total_mb` is what this process could have otherwise."""
    ballast_mb = total_mb - PRODUCTION_MEMORY_MB
    if ballast_mb <= 0:
        yield None
    elif not hasattr(mmap, "MAP_POPULATE") or psutil.swap_memory().total:
        yield "it needs Linux without swap"
    elif psutil.virtual_memory().available // MB - ballast_mb < MIN_LEFT_MB:
        yield "other programs hold too much of it"
    else:
        with mmap.mmap(-1, ballast_mb * MB, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE) as ballast:
            ballast.madvise(mmap.MADV_DONTFORK)
            yield None
