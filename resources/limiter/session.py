"""One connection for the limits of a whole process. It is opened at first use, and again after a loss."""

import os
from threading import Lock
from weakref import WeakSet

from resources.db.connections import Connection, connect


class SharedSession:
    def __init__(self, url: str) -> None:
        self._url = url
        self._conn: Connection | None = None
        self._opening = Lock()
        self._is_closed = False
        _SESSIONS.add(self)

    def connection(self) -> Connection:
        with self._opening:
            if self._is_closed:
                raise RuntimeError("the session is closed")
            if self._conn is None or self._conn.closed:
                self._conn = connect(self._url)
                # Every thread waits behind a statement that is stuck.
                self._conn.execute("SET statement_timeout = '5s'")
            return self._conn

    def close(self) -> None:
        with self._opening:
            self._is_closed = True
            if self._conn is not None:
                with self._conn.lock:  # Not under another thread's statement.
                    self._conn.close()

    def leave_to_parent(self) -> None:
        """A child that kept the socket open would keep a killed parent's slots taken."""
        if self._conn is not None and not self._conn.closed:
            nowhere = os.open(os.devnull, os.O_RDWR)
            os.dup2(nowhere, self._conn.fileno(), inheritable=False)
            os.close(nowhere)
            self._conn.close()
        self._conn, self._opening = None, Lock()


def _leave_all_to_parent() -> None:
    for session in _SESSIONS:
        session.leave_to_parent()


_SESSIONS: WeakSet[SharedSession] = WeakSet()
os.register_at_fork(after_in_child=_leave_all_to_parent)
