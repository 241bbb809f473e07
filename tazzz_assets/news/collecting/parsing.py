"""A time limit for reading a reply. The parsers take the square of the size on some broken markup.

A thread cannot be stopped, so a large reply is read by a process that can.
"""

import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from resources.cancelling import Cancelled
from tazzz_assets.news.collecting.entries import Unreadable

# Most replies are within both, and are read in less than the half second that a process takes to start.
MAX_SMALL_BYTES = 256 * 1024
MAX_SMALL_TAGS = 10_000

T = TypeVar("T")


def read_within(processor_seconds: float, read: Callable[..., T], data: bytes, *arguments: object) -> T:
    """`read(data, *arguments)`, where `read` is a module's own function."""
    if len(data) <= MAX_SMALL_BYTES and data.count(b"<") <= MAX_SMALL_TAGS:
        return read(data, *arguments)
    task = pickle.dumps((processor_seconds, read, (data, *arguments)))
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__], input=task, capture_output=True, check=False
    )
    if child.returncode == -signal.SIGINT:  # Ctrl-C reaches the whole process group.
        raise Cancelled
    if child.returncode == -signal.SIGPROF:
        raise Unreadable(f"The reply was not read in {processor_seconds:g} s of processor time.")
    if child.returncode:
        raise RuntimeError(f"The reader ended with {child.returncode}: {child.stderr[-2000:]!r}")
    result: T | Unreadable = pickle.loads(child.stdout)
    if isinstance(result, Unreadable):
        raise result
    return result


def _serve() -> None:
    processor_seconds, read, arguments = pickle.load(sys.stdin.buffer)
    signal.setitimer(signal.ITIMER_PROF, processor_seconds)  # Unhandled, it ends even a regular expression.
    try:
        result = read(*arguments)
    except Unreadable as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
