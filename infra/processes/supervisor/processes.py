"""Finding and ending the processes of a home.

They are known by a mark in their environment. Unlike a list of pids, it passes to grandchildren,
survives the death of their parents and of `up` itself, and never comes to name a stranger.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

HOME_MARK = "TAZZZ_CHILD_OF"
NAME_MARK = "TAZZZ_CHILD_NAME"
GRACE_SECONDS = 10.0


def marks(home: Path, name: str) -> dict[str, str]:
    return {HOME_MARK: str(home.resolve()), NAME_MARK: name}


def marked_processes(home: Path, name: str | None = None, spared: str | None = None) -> list[psutil.Process]:
    """A child and its descendants; without a name, those of every child but the spared one."""
    home_mark = str(home.resolve())
    found = []
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            environment = process.environ()
            # Since the child started, `host move` may have made its home a link.
            is_ours = HOME_MARK in environment and os.path.realpath(environment[HOME_MARK]) == home_mark
            own_name = environment.get(NAME_MARK, "")
            if is_ours and name in (None, own_name) and own_name != spared:
                found.append(process)
    return found


def end_processes(
    home: Path, name: str | None = None, grace_seconds: float = GRACE_SECONDS, spared: str | None = None
) -> int:
    """SIGTERM, then SIGKILL, until none is left: one may start another meanwhile. Returns how many."""
    kill_at = time.monotonic() + grace_seconds
    asked: set[psutil.Process] = set()
    # Not for ever: a process that waits for a dead disk outlives SIGKILL.
    while (processes := marked_processes(home, name, spared)) and time.monotonic() < kill_at + GRACE_SECONDS:
        for process in processes:
            with suppress(psutil.Error):
                if time.monotonic() >= kill_at:
                    process.kill()
                elif process not in asked:
                    process.terminate()
        asked.update(processes)
        time.sleep(0.05)
    return len(asked)
