"""Running another project's parser in a process whose processor time and memory are limited.

A thread cannot be stopped, nor held to a share of memory. The pool of `resources.workers` does not serve
here: `multiprocessing` refuses to start inside a Celery worker, and it loads the caller's main module, which
may bring Dagster into the limited memory.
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
from typing import Any, TypeVar, cast

from resources.errors import OperatorError
from resources.parsing import PastLimit

MAX_PROCESSOR_SECONDS = 8.0
MAX_MEMORY_MB = 350  # The rest of 500 MB is for the program's own files, and for the caller.
_MAX_SHARED_PROCESSES = 2
_OUT_OF_MEMORY_STATUS = 3

Result = TypeVar("Result")


class ParserCrashed(RuntimeError):
    """A parser raised an error that nobody expected, or its process ended."""


class ParserProcess:
    """A process that takes one call at a time. It keeps its modules' state from one call to the next."""

    def __init__(self) -> None:
        self.seconds_left = 0.0  # What the last call did not use of its processor time.
        self._seconds = 0.0
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"POLARS_MAX_THREADS": "1", "RUST_BACKTRACE": "0"},
            start_new_session=True,  # Ctrl-C must not fail a call that the caller means to finish.
        )

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def send(self, processor_seconds: float, parse: Callable[..., object], *arguments: object) -> None:
        """Starts `parse(*arguments)`, where `parse` is a module's own function."""
        assert self._child.stdin is not None
        self._seconds = processor_seconds
        with suppress(BrokenPipeError):  # `receive` says why the process ended.
            self._child.stdin.write(pickle.dumps((processor_seconds, parse, arguments)))
            self._child.stdin.flush()

    def receive(self) -> Any:
        """Returns the call's result. Raises its `OperatorError` or `PastLimit`, or else `ParserCrashed`.

        Running out of time or memory is a `PastLimit` too.
        """
        assert self._child.stdout is not None
        try:
            result, error, self.seconds_left = pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise self._cause_of_end() from None
        if error is not None:
            raise error
        return result

    def close(self) -> None:
        self._child.kill()
        with suppress(BrokenPipeError), self._child:  # This closes the pipes.
            pass
        self._child.wait()

    def _cause_of_end(self) -> Exception:
        status = self._child.wait()
        if status == -signal.SIGPROF:
            return PastLimit(f"it was not read in {self._seconds:.2g} s of processor time")
        # Native code aborts or crashes where Python would raise MemoryError.
        if status in (_OUT_OF_MEMORY_STATUS, -signal.SIGABRT, -signal.SIGSEGV):
            return PastLimit(f"it was not read within {MAX_MEMORY_MB} MB of memory")
        return ParserCrashed(f"The parser's process ended with status {status}.")


_slots = BoundedSemaphore(_MAX_SHARED_PROCESSES)
_idle: list[ParserProcess] = []


def run_isolated(processor_seconds: float, parse: Callable[..., Result], *arguments: object) -> Result:
    """Returns `parse(*arguments)`, and raises as `ParserProcess.receive` does.

    A process takes half a second to load its parsers, so it stays for the next call.
    """
    with _slots:
        process = _take_process()
        try:
            process.send(processor_seconds, parse, *arguments)
            return cast(Result, process.receive())
        except BaseException as error:
            if not isinstance(error, OperatorError | PastLimit | ParserCrashed):
                process.close()  # The call was interrupted, and its answer would go to the next caller.
            raise
        finally:
            _idle.append(process)


def _take_process() -> ParserProcess:
    with suppress(IndexError):
        while not (process := _idle.pop()).is_alive:
            process.close()
        return process
    return ParserProcess()


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _serve() -> None:
    with suppress(ValueError):  # macOS may refuse, and a lower limit may be in force.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_MB * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        while True:
            processor_seconds, parse, arguments = pickle.load(sys.stdin.buffer)
            # SIGPROF ends the process even inside native code.
            signal.setitimer(signal.ITIMER_PROF, processor_seconds)
            result, error = _answer(parse, arguments)
            seconds_left, _ = signal.setitimer(signal.ITIMER_PROF, 0)
            answers.write(pickle.dumps((result, error, seconds_left)))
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
        return None, ParserCrashed(f"The parser failed:\n{traceback.format_exc()[-2000:]}")
