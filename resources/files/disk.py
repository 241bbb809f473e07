"""Units of size, and the guard that refuses work which would fill a volume."""

import math
import shutil
from pathlib import Path

from resources.errors import OperatorError
from resources.files.home import nearest_existing

KB = 2**10
MB = 2**20
GB = 2**30
# Disks are sold, and the size targets are stated, in powers of ten.
DECIMAL_MB = 10**6
DECIMAL_GB = 10**9

RESERVE_SETTING = "TAZZZ_MIN_FREE_DISK_MB"


def find_shortage(
    path: Path, need: str, needed_bytes: float, reserve_mb: int = 0, *, setting: str = RESERVE_SETTING
) -> str | None:
    """Returns a sentence on what the volume of `path` lacks, or None if the bytes and the reserve fit.

    `path` need not exist yet. `need` reads as "the dump needs". `setting` is the one that sets the reserve.
    """
    free_bytes = shutil.disk_usage(nearest_existing(path)).free
    if free_bytes >= needed_bytes + reserve_mb * MB:
        return None
    reserve = f" and {setting} keeps {reserve_mb:,} MB; free some space, or lower it" if reserve_mb else ""
    return (
        f"The volume of {path} is too small: it has {free_bytes // MB:,} MB free, "
        f"but {need} {max(0, math.ceil(needed_bytes / MB)):,} MB{reserve}."
    )


def require_free_space(
    path: Path, need: str, needed_bytes: float, reserve_mb: int = 0, *, setting: str = RESERVE_SETTING
) -> None:
    """Raises an OperatorError if `find_shortage` finds one."""
    if shortage := find_shortage(path, need, needed_bytes, reserve_mb, setting=setting):
        raise OperatorError(shortage)
