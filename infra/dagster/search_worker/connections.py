"""Bounds the connections of all the worker's runs, by slots that they share."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Lock, RLock, Thread
from typing import Any

import psycopg2.extensions  # type: ignore[import-untyped]
from sqlalchemy import URL, CreateEnginePlugin, Engine, event

POLL_SECONDS = 0.01
# A run's events come in bursts, and a connection for each would cost more than the event.
LINGER_SECONDS = 0.05
# A page waits no longer for other runs to start, so neither a stream of searches nor a frozen run stops it.
MAX_YIELD_SECONDS = 5
YIELD_POLL_SECONDS = 0.1


class FileSlot:
    """One of `count` slots, for one thread at a time. It is a lock on a byte, so a killed run frees it."""

    def __init__(self, path: Path, count: int) -> None:
        self._file, self._count = path.open("ab"), count
        self._queue = path.with_suffix(".queue").open("ab")
        self._threads = Lock()

    def __enter__(self) -> None:
        self.take()

    def __exit__(self, *_: object) -> None:
        self.release()

    def take(self) -> None:
        self._threads.acquire()
        # Only the head of the queue polls. A wait by lockf could fail with EDEADLK, since the kernel takes
        # a process's threads for one, and they queue for different kinds of slot.
        fcntl.flock(self._queue, fcntl.LOCK_EX)
        while not any(map(self._try_lock, range(self._count))):
            time.sleep(POLL_SECONDS)
        fcntl.flock(self._queue, fcntl.LOCK_UN)

    def release(self) -> None:
        fcntl.lockf(self._file, fcntl.LOCK_UN, self._count, 0)
        self._threads.release()

    def _try_lock(self, offset: int) -> bool:
        with suppress(BlockingIOError, PermissionError):
            fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, offset)
            return True
        return False


class PageSlot(FileSlot):
    """A slot for saving a whole page. It waits while any run is starting, since first cards come first.

    A starting run holds a shared lock on another file, from its fork until it calls `end_start`.
    """

    def __init__(self, path: Path, count: int) -> None:
        super().__init__(path, count)
        self._starts = path.with_suffix(".starts")
        self._own_start = self._starts.open("ab")
        fcntl.flock(self._own_start, fcntl.LOCK_SH)

    def end_start(self) -> None:
        self._own_start.close()

    def take(self) -> None:
        deadline = time.monotonic() + MAX_YIELD_SECONDS
        while self._is_any_starting() and time.monotonic() < deadline:
            time.sleep(YIELD_POLL_SECONDS)
        super().take()

    def _is_any_starting(self) -> bool:
        with self._starts.open("ab") as starts, suppress(BlockingIOError):
            fcntl.flock(starts, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return False
        return True


class StorageConnection:
    """A run's connection to Dagster's storage. It is kept, with a slot, while events keep coming."""

    def __init__(self) -> None:
        self._slot: FileSlot | None = None
        self._has_slot = False
        self._idle: list[Any] = []
        self._in_use = RLock()
        self._was_used = Event()

    def use_slots(self, slot: FileSlot) -> None:
        """Call it in the run's own process. Until then, Dagster connects as it does anywhere else."""
        self._slot = slot
        Thread(target=self._keep_releasing, name="storage", daemon=True).start()

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Holds the slot for the whole block."""
        self._begin_use()
        try:
            yield
        finally:
            self._end_use()

    def connect(self, dialect: Any, record: Any, arguments: Any, parameters: Any) -> Any:
        """Answers SQLAlchemy's `do_connect` with a connection that comes back here when it is closed."""
        if self._slot is None:
            return None
        self._begin_use()
        try:
            if self._idle:
                return self._idle.pop()
            conn = dialect.connect(*arguments, **parameters, connection_factory=_LentConnection)
        except BaseException:
            self._end_use()
            raise
        conn.lender = self
        return conn

    def take_back(self, conn: Any) -> None:
        if not conn.closed:
            self._idle.append(conn)
        self._end_use()

    def _begin_use(self) -> None:
        self._in_use.acquire()
        if self._slot and not self._has_slot:
            self._slot.take()
            self._has_slot = True

    def _end_use(self) -> None:
        self._was_used.set()
        self._in_use.release()

    def _keep_releasing(self) -> None:
        while self._was_used.wait():
            self._was_used.clear()
            time.sleep(LINGER_SECONDS)
            with self._in_use:
                if self._slot and self._has_slot and not self._was_used.is_set():
                    while self._idle:
                        psycopg2.extensions.connection.close(self._idle.pop())
                    self._slot.release()
                    self._has_slot = False


class _LentConnection(psycopg2.extensions.connection):  # type: ignore[misc]
    lender: StorageConnection

    def close(self) -> None:
        self.lender.take_back(self)


STORAGE_CONNECTION = StorageConnection()


class StoragePlugin(CreateEnginePlugin):
    """Gives STORAGE_CONNECTION to the engines whose URL names this plugin, and to no others."""

    def update_url(self, url: URL) -> URL:
        return url

    def engine_created(self, engine: Engine) -> None:
        event.listen(engine, "do_connect", STORAGE_CONNECTION.connect)
