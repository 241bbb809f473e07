"""Holding the benchmark's processes and their page cache to production's memory, in a cgroup of their own."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from infra.benchmarks.speed.site import PRODUCTION_MEMORY_MB
from resources.capacity import MB

CGROUP_ROOT, OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


@contextmanager
def held_to_production() -> Iterator[str | None]:
    """Yields why it could not, or None. It makes a child of its own group, and changes no other's limit."""
    child = None
    try:
        parent, limit_file = _own_group()
        (parent / f"tazzz-bench-{os.getpid()}").mkdir()
        child = parent / f"tazzz-bench-{os.getpid()}"
        # Under v2 the file is absent unless the parent hands the memory controller down.
        with (child / limit_file).open("r+") as limit:
            limit.write(str(PRODUCTION_MEMORY_MB * MB))
        _enter(child, os.getpid())
        obstacle = None
    except OSError as error:
        obstacle = f"{error.filename or child}: {error.strerror}"
    try:
        yield obstacle
    finally:
        if child:
            _dissolve(child)


def _own_group() -> tuple[Path, str]:
    groups = OWN_GROUPS.read_text()
    if v1 := re.search(r"^\d+:memory:/(.*)$", groups, re.MULTILINE):
        return CGROUP_ROOT / "memory" / v1[1], "memory.limit_in_bytes"
    return CGROUP_ROOT / groups.partition("0::/")[2].partition("\n")[0], "memory.max"


def _enter(group: Path, pid: int) -> None:
    with (group / "cgroup.procs").open("a") as members:
        members.write(f"{pid}\n")


def _dissolve(child: Path) -> None:
    with suppress(OSError):
        for pid in (child / "cgroup.procs").read_text().split():
            with suppress(ProcessLookupError):
                _enter(child.parent, int(pid))
    with suppress(OSError):
        child.rmdir()
