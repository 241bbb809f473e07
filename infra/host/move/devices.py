"""Which disks a path is on. Two partitions or logical volumes of one disk fail together."""

import os
import subprocess
from pathlib import Path

from resources.files.home import nearest_existing

BLOCK_DEVICES = Path("/sys/dev/block")


def disks_of(path: Path) -> set[str]:
    number = nearest_existing(path).stat().st_dev
    name = f"{os.major(number)}:{os.minor(number)}"
    # Memory and network file systems have a number and no block device.
    return _disks_under(BLOCK_DEVICES / name) if (BLOCK_DEVICES / name).exists() else {name}


def _disks_under(device: Path) -> set[str]:
    device = device.resolve()
    if (device / "partition").exists():
        device = device.parent
    return {disk for part in device.glob("slaves/*") for disk in _disks_under(part)} or {device.name}


def used_bytes(path: Path) -> int:
    """`du` complains of files that vanish under it, and still gives the sum."""
    reply = subprocess.run(["du", "-sk", "--", path], capture_output=True, check=False)
    return int(reply.stdout.split()[0]) * 1024 if reply.stdout else 0
