"""Running a process below the API, so that pages come first when the cores are busy."""

import os
from contextlib import suppress
from pathlib import Path

LOWEST_PRIORITY = 19


def lower_priority(pid: int, steps: int) -> None:
    """Relative to this process. The threads and processes that it starts from now on inherit it."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, min(os.getpriority(os.PRIO_PROCESS, 0) + steps, LOWEST_PRIORITY))


def lower_session_priority(pid: int, steps: int) -> bool:
    """Linux may share the cores among sessions first, and a process's own priority then counts only in its.

    False if it must be asked again: it takes one such change from ordinary users in a tenth of a second.
    """
    try:
        Path(f"/proc/{pid}/autogroup").write_text(str(steps))
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True
