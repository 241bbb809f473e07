"""Measures the memory of the machine or its control groups, and how much of it searches may take."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil
from msgspec import Struct

from resources.files.disk import MB
from resources.settings import Settings

DEFAULT_RESERVE_MB = 2048


class _MemoryLimit(NamedTuple):
    limit_bytes: int
    available_bytes: int


class _Layout(NamedTuple):
    limit_files: tuple[str, ...]
    usage_file: str
    # The kernel drops these before it kills anyone. "cache" and "file" would also count shared memory,
    # such as Postgres's buffers, which it cannot drop.
    reclaimable: tuple[str, ...]


_LAYOUTS = {
    "cgroup": _Layout(
        ("memory.limit_in_bytes",), "memory.usage_in_bytes", ("total_inactive_file", "total_active_file")
    ),
    # Past memory.high a group is throttled, which is as bad for a search as the hard limit.
    "cgroup2": _Layout(
        ("memory.max", "memory.high"), "memory.current", ("inactive_file", "active_file", "slab_reclaimable")
    ),
}


def _memory_limits(proc: Path) -> Iterator[_MemoryLimit]:
    """Yields the limits of the process's control groups, v1 or v2, from its own up to the root."""
    for layout, folder in _groups(proc):
        counts = dict(re.findall(r"^(\w+) (\d+)$", _read(folder / "memory.stat"), re.MULTILINE))
        # A v1 group also states the limit of ancestors that a container cannot see.
        stated = [_read(folder / name) for name in layout.limit_files]
        stated.append(counts.get("hierarchical_memory_limit", ""))
        limits = [int(each) for each in stated if each.isdecimal()]
        usage = _read(folder / layout.usage_file)
        if limits and usage.isdecimal():
            held_bytes = max(0, int(usage) - sum(int(counts.get(name, 0)) for name in layout.reclaimable))
            yield _MemoryLimit(min(limits), max(0, min(limits) - held_bytes))


def _groups(proc: Path) -> Iterator[tuple[_Layout, Path]]:
    own: dict[str, PurePosixPath] = {}
    for controllers, path in re.findall(r"^\d+:([^:]*):(.*)$", _read(proc / "cgroup"), re.MULTILINE):
        if not controllers or "memory" in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    mounts = re.findall(
        r"^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$", _read(proc / "mountinfo"), re.M
    )
    for root, mount_point, kind, options in mounts:
        if kind in own and (kind == "cgroup2" or "memory" in options.split(",")):
            # A container sees only its own part of the tree, mounted as the root.
            top = _unescaped(root)
            inner = own[kind].relative_to(top) if own[kind].is_relative_to(top) else PurePosixPath()
            for part in (inner, *inner.parents):
                yield _LAYOUTS[kind], Path(_unescaped(mount_point), part)


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), path)


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


class Capacity(Struct, frozen=True):
    total_mb: int  # It is the machine's, or the tightest cgroup limit above this process.
    available_mb: int  # It is free or reclaimable now, under every one of those limits.
    reserve_mb: int
    min_available_mb: int
    limited_by: str = "machine"  # The other value is "cgroup".

    @property
    def used_mb(self) -> int:
        return self.total_mb - self.available_mb

    @property
    def budget_mb(self) -> int:
        """Returns what the weights of all running searches may add up to."""
        return max(0, self.total_mb - self.reserve_mb)

    @property
    def headroom_mb(self) -> int:
        """Returns what may be taken right now."""
        return max(0, self.available_mb - self.min_available_mb)

    def room_mb(self, admitted_mb: int = 0) -> int:
        """Returns the weight that may still be admitted, beside searches that weigh `admitted_mb`."""
        return max(0, min(self.budget_mb - admitted_mb, self.headroom_mb))


def measure_capacity(settings: Settings, *, proc: Path = Path("/proc/self")) -> Capacity:
    machine = psutil.virtual_memory()
    limits = [each for each in _memory_limits(proc) if each.limit_bytes < machine.total]
    total_mb = min([machine.total, *(each.limit_bytes for each in limits)]) // MB
    reserve_mb = settings.memory_reserve_mb
    return Capacity(
        total_mb=total_mb,
        available_mb=min([machine.available, *(each.available_bytes for each in limits)]) // MB,
        reserve_mb=min(DEFAULT_RESERVE_MB, total_mb // 2) if reserve_mb is None else reserve_mb,
        min_available_mb=settings.min_available_memory_mb,
        limited_by="cgroup" if limits else "machine",
    )
