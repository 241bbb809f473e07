"""Running another project's parser in a process whose processor time and memory are limited.

A thread cannot be stopped, nor held to a share of memory. The process takes half a second to load its
parsers, so it stays for the next call, and ends when this one does.
"""

import atexit
import os
import pickle
import resource
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from threading import BoundedSemaphore
from typing import TypeVar, cast

from resources.errors import OperatorError
from resources.parsing import PastLimit

MAX_PROCESSOR_SECONDS = 8.0
MAX_MEMORY_MB = 350  # The rest of 500 MB is for the program's own files, and for the caller.
_MAX_PROCESSES = 2
_OUT_OF_MEMORY_STATUS = 3

Result = TypeVar("Result")

_turns = BoundedSemaphore(_MAX_PROCESSES)
_idle: list[subprocess.Popen[bytes]] = []


def run_isolated(processor_seconds: float, parse: Callable[..., Result], *arguments: object) -> Result:
    """`parse(*arguments)`, where `parse` is a module's own function.

    Raises its `OperatorError` or `PastLimit`, and `PastLimit` if it runs out of time or memory.
    """
    task = pickle.dumps((processor_seconds, parse, arguments))
    with _turns:
        child = _take_process()
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            child.stdin.write(task)
            child.stdin.flush()
            result, error = pickle.load(child.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            _end(child)
            raise _cause_of_end(child.returncode, processor_seconds) from None
        except BaseException:
            child.kill()
            _end(child)
            raise
        _idle.append(child)
    if error is not None:
        raise error
    return cast(Result, result)


def limit_memory() -> None:
    """Holds this process to `MAX_MEMORY_MB`."""
    with suppress(ValueError):  # macOS may refuse, and a lower limit may be in force.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_MB * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def limit_processor_time(seconds: float) -> None:
    """Ends this process with SIGPROF after so long, even inside native code. 0 lifts the limit."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _take_process() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _end(child)
        return child
    # A session of its own keeps Ctrl-C from failing a call that the caller means to finish.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:  # Closes the pipes, and waits.
        pass
    child.wait()


@atexit.register
def _end_idle() -> None:
    while _idle:
        child = _idle.pop()
        child.kill()
        _end(child)


def _cause_of_end(status: int, processor_seconds: float) -> Exception:
    if status == -signal.SIGPROF:
        return PastLimit(f"it was not read in {processor_seconds:g} s of processor time")
    # Native code aborts or crashes where Python would raise MemoryError.
    if status in (_OUT_OF_MEMORY_STATUS, -signal.SIGABRT, -signal.SIGSEGV):
        return PastLimit(f"it was not read within {MAX_MEMORY_MB} MB of memory")
    return RuntimeError(f"The parser's process ended with status {status}.")


def _serve() -> None:
    limit_memory()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        while True:
            processor_seconds, parse, arguments = pickle.load(sys.stdin.buffer)
            limit_processor_time(processor_seconds)
            answers.write(pickle.dumps(_answer(parse, arguments)))
            limit_processor_time(0)
            answers.flush()
    except MemoryError:
        os._exit(_OUT_OF_MEMORY_STATUS)
    except (EOFError, BrokenPipeError):
        os._exit(0)


def _answer(parse: Callable[..., object], arguments: tuple[object, ...]) -> tuple[object, Exception | None]:
    try:
        return parse(*arguments), None
    except (OperatorError, PastLimit) as error:
        return None, error
    except MemoryError:
        raise
    except Exception:  # Not every exception can be pickled.
        return None, RuntimeError(f"The parser failed:\n{traceback.format_exc()[-2000:]}")


if __name__ == "__main__":
    _serve()
