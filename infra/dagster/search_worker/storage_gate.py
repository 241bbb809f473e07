"""A few turns at Dagster's storage, shared by all the runs of one worker.

Left alone, a run connects anew for each event, and fifty that start together take fifty connections and
all the CPU. Here a run keeps one connection while it has events to write, and none while it waits.
"""

import fcntl
import time
from contextlib import suppress
from threading import Event, RLock, Thread
from typing import Any

import psycopg2.extensions  # type: ignore[import-untyped]
from sqlalchemy import Engine, event

from infra.processes.connection_budget import STORAGE_TURNS

LINGER_SECONDS = 0.1
POLL_SECONDS = 0.02
_LINE = STORAGE_TURNS  # The byte after the turns' own.


class StorageGate:
    """A turn is a lock on one byte of a file, so the kernel frees that of a killed run."""

    def __init__(self, descriptor: int | None) -> None:
        """Without a file it waits for no turn."""
        self._descriptor = descriptor
        self._in_use = RLock()
        self._was_used = Event()
        self._conn: Any = None
        self._has_turn = False

    def install(self) -> None:
        """For the rest of this process's life, which begins with waiting for a turn."""
        self._take_turn()
        event.listen(Engine, "do_connect", self._lend)
        Thread(target=self._keep_giving_up_turns, name="storage gate", daemon=True).start()

    def _lend(self, dialect: Any, record: Any, arguments: Any, parameters: Any) -> Any:
        if dialect.driver != "psycopg2":
            return None
        give_back = self._give_back

        class Lent(psycopg2.extensions.connection):  # type: ignore[misc]
            def close(self) -> None:
                give_back()

        self._in_use.acquire()
        try:
            self._take_turn()
            if self._conn is None or self._conn.closed:
                self._conn = dialect.connect(*arguments, **parameters, connection_factory=Lent)
            return self._conn
        except BaseException:
            self._give_back()
            raise

    def _give_back(self) -> None:
        self._was_used.set()
        self._in_use.release()

    def _keep_giving_up_turns(self) -> None:
        while self._was_used.wait():
            self._was_used.clear()
            time.sleep(LINGER_SECONDS)
            with self._in_use:
                if not self._was_used.is_set():
                    self._give_up_turn()

    def _take_turn(self) -> None:
        if self._descriptor is None or self._has_turn:
            return
        fcntl.lockf(self._descriptor, fcntl.LOCK_EX, 1, _LINE)  # So that only the head of the line polls.
        while not any(_try_lock(self._descriptor, turn) for turn in range(STORAGE_TURNS)):
            time.sleep(POLL_SECONDS)
        fcntl.lockf(self._descriptor, fcntl.LOCK_UN, 1, _LINE)
        self._has_turn = True

    def _give_up_turn(self) -> None:
        if self._conn is not None:
            psycopg2.extensions.connection.close(self._conn)
            self._conn = None
        if self._descriptor is not None:
            fcntl.lockf(self._descriptor, fcntl.LOCK_UN, STORAGE_TURNS, 0)
            self._has_turn = False


def _try_lock(descriptor: int, offset: int) -> bool:
    with suppress(BlockingIOError, PermissionError):
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, offset)
        return True
    return False
