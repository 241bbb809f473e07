"""Turning SIGINT, SIGTERM and SIGHUP into an orderly stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class StopSignal:
    """Only notes a signal, so that a second Ctrl-C cannot cut the clean-up short."""

    def __init__(self) -> None:
        self.has_come = False
        self._interrupts = False
        signal.signal(signal.SIGINT, self._note)
        signal.signal(signal.SIGTERM, self._note)
        # Ignored under nohup, and then it stays so.
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, self._note)

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """For a long wait that is safe to abandon: a signal raises KeyboardInterrupt."""
        try:
            self._interrupts = True
            if self.has_come:
                raise KeyboardInterrupt
            yield
        finally:
            self._interrupts = False

    def _note(self, _number: int, _frame: FrameType | None) -> None:
        self.has_come = True
        if self._interrupts:
            self._interrupts = False
            raise KeyboardInterrupt
