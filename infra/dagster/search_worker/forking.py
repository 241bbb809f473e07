"""Children that share the warm parent's memory and none of its connections."""

import os
import signal
import traceback
from collections.abc import Callable, Collection
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, TypeAlias

Line: TypeAlias = "Connection[Any, Any]"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Child:
    """Each side's line ends when the other dies, however it dies. The parent must have only one thread."""

    def __init__(self, main: Callable[[Line], None], kept_descriptors: Collection[int] = ()) -> None:
        self.line, far_end = Pipe()
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # Or the parent's handler might swallow one.
        try:
            self.pid = os.fork()
            if self.pid == 0:
                _live(main, far_end, kept_descriptors)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
            far_end.close()

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, number)

    def bury(self) -> int:
        """Returns its exit status, or minus the signal that ended it."""
        self.signal(signal.SIGKILL)
        self.line.close()
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def _live(main: Callable[[Line], None], line: Line, kept_descriptors: Collection[int]) -> None:
    """It never returns, so none of the parent's objects is closed a second time."""
    try:
        first = 3
        for kept in [*sorted({line.fileno(), *kept_descriptors}), os.sysconf("SC_OPEN_MAX")]:
            os.closerange(first, kept)
            first = kept + 1
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        main(line)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
