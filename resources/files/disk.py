"""Refusing work that would fill a volume."""

import math
import shutil
from pathlib import Path

from resources.errors import OperatorError
from resources.files.home import nearest_existing

MB = 2**20


def require_free_space(path: Path, who_needs: str, needed_bytes: float, reserve_mb: int = 0) -> None:
    """`path` need not exist yet. `who_needs` reads as "the dump needs"."""
    free_bytes = shutil.disk_usage(nearest_existing(path)).free
    if free_bytes < needed_bytes + reserve_mb * MB:
        reserve = f" and TAZZZ_MIN_FREE_DISK_MB keeps {reserve_mb:,} MB" if reserve_mb else ""
        raise OperatorError(
            f"The volume of {path} is too small: it has {free_bytes // MB:,} MB free, "
            f"but {who_needs} {max(0, math.ceil(needed_bytes / MB)):,} MB{reserve}."
        )
