"""Choosing rsync: the one installed on the machine, else conda-forge's."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from resources.embedded.binaries import CondaPackage, fetched_prefix
from resources.errors import OperatorError

OLDEST_VERSION = (3, 1, 3)  # The first that compares nanoseconds.
PACKAGE = CondaPackage("rsync 3.1.3 or later", "rsync>=3.1.3", "rsync")


class Rsync(NamedTuple):
    program: Path
    copies_acls: bool  # conda-forge builds it without.


def find_rsync(channel: str) -> Rsync:
    """Returns an rsync that compares nanoseconds and copies extended attributes."""
    if (installed := shutil.which("rsync")) and (rsync := _usable(Path(installed))):
        return rsync
    prefix = fetched_prefix(PACKAGE, channel)
    if rsync := _usable(prefix / "bin" / "rsync"):
        return rsync
    raise OperatorError(f"The rsync in {prefix} cannot be used; delete that folder, or install rsync.")


def _usable(program: Path) -> Rsync | None:
    try:
        reply = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
    except OSError:
        return None
    version = re.match(rb"rsync +version v?(\d+)\.(\d+)\.(\d+)", reply)
    if not version or tuple(map(int, version.groups())) < OLDEST_VERSION or b"no xattrs" in reply:
        return None
    return Rsync(program, copies_acls=b"no ACLs" not in reply)
