"""Processes that take calls, each over a pipe of its own, so that one's death is seen as its pipe's end.

Those of `ProcessPoolExecutor` share their pipes, and it waits for good if one dies while it answers. Before
Python 3.11.5, as on Debian 12, it also does if one dies while large tasks are queued.
"""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection as Pipe
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import TypeVar, cast

from resources.errors import OperatorError

# A batch makes objects by the hundred thousand and no cycles, so the default of 700 only wastes time.
OBJECTS_BETWEEN_COLLECTIONS = 200_000

Outcome = TypeVar("Outcome")


class ProcessPool:
    def __init__(self, count: int) -> None:
        resource_tracker.ensure_running()  # Its start unblocks SIGINT, so it must not come with a worker's.
        with _interrupts_deferred():
            self._processes = dict(_start_process() for _ in range(count))
        self._callers = ThreadPoolExecutor(count)
        self._idle = SimpleQueue[Pipe]()
        for pipe in self._processes:
            self._idle.put(pipe)

    def submit(self, call: Callable[[], Outcome]) -> Future[Outcome]:
        with _interrupts_deferred():
            return self._callers.submit(self._call, call)

    def close(self) -> None:
        """Lets the calls that have begun finish, unless it is interrupted."""
        try:
            self._callers.shutdown(cancel_futures=True)
        except KeyboardInterrupt:
            for process in self._processes.values():
                process.kill()
            raise
        for pipe in self._processes:
            pipe.close()
        for process in self._processes.values():
            process.join()

    def _call(self, call: Callable[[], Outcome]) -> Outcome:
        pipe = self._idle.get()
        try:
            pipe.send(call)
            outcome, error = pipe.recv()
        except (EOFError, OSError):
            raise OperatorError(
                "A worker was killed, perhaps for lack of memory. What was saved is kept."
            ) from None
        finally:
            self._idle.put(pipe)
        if error is not None:
            raise error
        return cast(Outcome, outcome)


def _start_process() -> tuple[Pipe, BaseProcess]:
    # A fork would copy this process's connection, and the locks of its threads.
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with theirs:
        process = context.Process(target=_serve, args=[theirs], daemon=True)
        process.start()
    return ours, process


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A process or thread that starts meanwhile keeps the mask, so Ctrl-C reaches only the main thread."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Pipe) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_answer(pipe.recv()))


def _answer(call: Callable[[], object]) -> tuple[object, Exception | None]:
    try:
        return call(), None
    except Exception as error:
        error.add_note(f"In a worker:\n{''.join(traceback.format_tb(error.__traceback__))}")
        return None, error


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
