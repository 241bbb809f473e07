"""Programs from conda-forge, each fetched once into a cache that all homes share."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from platformdirs import site_cache_path, user_cache_path

from resources.errors import OperatorError
from resources.files.home import locked_folder


class Package(NamedTuple):
    title: str
    spec: str
    folder_name: str
    # What an operator can do if the fetch fails, besides installing it.
    advice: str = "set TAZZZ_CONDA_CHANNEL to a mirror"


def downloads_folder() -> Path:
    """Not in the home: the server reads its programs by their real path, and root's home is closed to it."""
    return site_cache_path("tazzz") if os.geteuid() == 0 else user_cache_path("tazzz")


def fetched_prefix(package: Package, channel: str) -> Path:
    """Returns the folder that holds the package's `bin`, and fetches the package if it is not there."""
    downloads = downloads_folder()
    prefix = downloads / package.folder_name
    is_whole = prefix / ".complete"
    try:
        if not downloads.exists():
            downloads.mkdir(parents=True, exist_ok=True)
            downloads.chmod(0o755)
        with locked_folder(downloads):
            if not is_whole.exists():
                _download(package, channel, prefix)
                is_whole.touch()
    except OSError as error:
        raise OperatorError(f"Cannot put {package.title} in {downloads}: {error.strerror}.") from error
    return prefix


def _download(package: Package, channel: str, prefix: Path) -> None:
    print(f"Fetching {package.title} into {prefix}…", file=sys.stderr)
    script = Path(__file__).with_name("download.py")
    child = subprocess.run(
        [sys.executable, "-P", script, channel, package.spec, prefix],
        capture_output=True,
        text=True,
        umask=0o022,
        check=False,
    )
    if child.returncode != 0:
        cause = child.stderr.strip().partition("\n")[0].rstrip(".")
        raise OperatorError(
            f"{package.title} is not installed and could not be fetched ({cause}); "
            f"install it, or {package.advice}."
        )
