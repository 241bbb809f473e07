"""`python download.py CHANNEL SPEC PREFIX` installs a conda package.

It runs in a process of its own, because rattler's threads can abort an interpreter that is shutting down.
"""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def download(channel: str, spec: str, prefix: Path) -> None:
    shutil.rmtree(prefix, ignore_errors=True)
    # The cache is beside the prefix, so that files are linked into place and not copied.
    with tempfile.TemporaryDirectory(dir=prefix.parent, ignore_cleanup_errors=True) as cache:
        gateway = Gateway(cache_dir=Path(cache, "index"))
        records = await solve([channel], [spec], gateway, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, cache_dir=Path(cache, "packages"), show_progress=False)
    # The caller then writes the `.complete` file, which must not reach the disk before the files.
    os.sync()


if __name__ == "__main__":
    try:
        asyncio.run(download(sys.argv[1], sys.argv[2], Path(sys.argv[3])))
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)
