"""Starts, finds and stops the server of one home.

Every process of the server inherits a lock on the data folder. That lock says whether it runs:
a pid file outlives a power cut and may then name another process, but the lock cannot.
"""

import fcntl
import os
import random
import secrets
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from resources.embedded.binaries import OLDEST_MAJOR_VERSION, ServerAccount, find_binaries
from resources.embedded.cluster import DATABASE, HOST, USER, configure, create_cluster, failure_cause
from resources.errors import OperatorError
from resources.files.home import (
    last_log_lines,
    open_log,
    opened_folder,
    private_folder,
    try_lock,
    write_private,
)
from resources.system import bind_error, is_alive

# Outgoing connections use higher ports, so none of them can take this one while the server restarts.
PORTS = range(20_000, 32_000)
RECOVERY_TIMEOUT_SECONDS = 600
STOP_TIMEOUT_SECONDS = 60


class EmbeddedPostgres:
    """A home's server. `oldest_major_version` counts only for a home that has no database yet."""

    def __init__(
        self, home: Path, *, channel: str = "conda-forge", oldest_major_version: int = OLDEST_MAJOR_VERSION
    ) -> None:
        self._home = home
        self._channel = channel
        self._oldest_major_version = oldest_major_version
        self._folder = home / "postgres"
        self.data = self._folder / "data"
        self.log = home / "logs" / "postgres.log"
        self._pid_file = self.data / "postmaster.pid"
        self._port_file = self._folder / "port"
        self._password_file = self._folder / "password"

    @property
    def url(self) -> str:
        """The server's URL, known once it has started. A restart changes it only if the port was taken."""
        try:
            password, port = self._password_file.read_text().strip(), self._port_file.read_text().strip()
        except OSError as error:
            raise OperatorError(f"Cannot read {error.filename}: {error.strerror}.") from error
        return f"postgresql://{USER}:{password}@{HOST}:{port}/{DATABASE}"

    @property
    def pid(self) -> int | None:
        postmaster = self._postmaster()
        return postmaster.pid if postmaster else None

    def is_running(self) -> bool:
        return self._postmaster() is not None

    def start(self) -> bool:
        """Waits until connections are accepted, and returns whether this call started the server."""
        private_folder(self._home)
        with self._control_lock():
            if self._is_ready():
                return False
            # It may be recovering or stopping, or its backends may still be ending after a crash.
            if not _wait(lambda: self._is_ready() or not self._is_in_use(), RECOVERY_TIMEOUT_SECONDS):
                raise OperatorError(f"The database neither starts nor stops; see {self.log}.")
            if self._is_ready():
                return False
            self._launch()
            return True

    def stop(self) -> bool:
        """Rolls back open transactions, waits for the last process, and returns whether the server ran."""
        if not self._folder.exists():
            return False
        with self._control_lock():
            return self._stop()

    @contextmanager
    def kept_stopped(self) -> Iterator[None]:
        """Stops the server. Whoever wants to start it waits until the block ends."""
        with self._control_lock():
            self._stop()
            if not _wait(lambda: not self._is_in_use(), STOP_TIMEOUT_SECONDS):
                raise OperatorError(f"Some of the database's processes do not stop; see {self.log}.")
            yield

    @contextmanager
    def _control_lock(self) -> Iterator[None]:
        """Allows one start or stop at a time."""
        while True:
            with opened_folder(private_folder(self._folder)) as descriptor:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                # During the wait, `host move` may have put another folder at this path.
                if os.path.samestat(os.fstat(descriptor), self._folder.stat()):
                    yield
                    return

    def _stop(self) -> bool:
        postmaster = self._postmaster()
        if postmaster is None:
            return False
        # These ask for Postgres's "fast" shutdown, then for its "immediate" one.
        for stop_signal in (signal.SIGINT, signal.SIGQUIT):
            with suppress(psutil.NoSuchProcess):
                postmaster.send_signal(stop_signal)
            if _wait(lambda: not (self._is_in_use() or is_alive(postmaster)), STOP_TIMEOUT_SECONDS):
                return True
        raise OperatorError(f"The database (process {postmaster.pid}) does not stop; see {self.log}.")

    def _launch(self) -> None:
        account = ServerAccount.for_data(self.data)
        binaries = find_binaries(account, self._major_version(), self._channel, self._oldest_major_version)
        if not self.data.exists():
            password = secrets.token_hex(24)
            write_private(self._password_file, password)
            create_cluster(account, binaries, self.data, password)
        account.take_over(self.data)
        self._remove_stale_pid_file()
        with opened_folder(self.data) as descriptor, open_log(self.log) as log:
            data = (self.data, descriptor)
            configure(account, binaries, data, self._choose_port())
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            arguments = ["start", "--silent", "--wait", f"--timeout={RECOVERY_TIMEOUT_SECONDS}"]
            reply = account.run([binaries / "pg_ctl", *arguments], data=data, log=log)
        if reply.returncode != 0:
            cause = failure_cause(last_log_lines(self.log))
            raise OperatorError(f"The database did not start: {cause} (see {self.log}).")

    def _major_version(self) -> int | None:
        if not self.data.exists():
            return None
        try:
            return int((self.data / "PG_VERSION").read_text())
        except (OSError, ValueError) as error:
            raise OperatorError(f"{self.data} is not a Postgres data folder; move it away.") from error

    def _choose_port(self) -> int:
        with suppress(OSError, ValueError):
            if bind_error(HOST, port := int(self._port_file.read_text())) is None:
                return port
        for port in random.SystemRandom().sample(PORTS, 100):
            if bind_error(HOST, port) is None:
                write_private(self._port_file, str(port))
                return port
        raise OperatorError(f"The database finds no port on {HOST} that it may listen on.")

    def _remove_stale_pid_file(self) -> None:
        """Removes the pid file, which stops Postgres if it is empty or another process now has that pid."""
        with suppress(psutil.Error, OSError):
            process = self._named_process()
            if process and "postgres" in process.name() and self.data.samefile(process.cwd()):
                raise OperatorError(f"A server started by hand (process {process.pid}) uses {self.data}.")
        self._pid_file.unlink(missing_ok=True)

    def _is_in_use(self) -> bool:
        try:
            with opened_folder(self.data) as descriptor:
                return not try_lock(descriptor, shared=True)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise OperatorError(f"Cannot open {self.data}: {error.strerror}.") from error

    def _is_ready(self) -> bool:
        return self.is_running() and self._pid_file_lines()[7:8] == ["ready"]

    def _postmaster(self) -> psutil.Process | None:
        return self._named_process() if self._is_in_use() else None

    def _named_process(self) -> psutil.Process | None:
        try:
            process = psutil.Process(int(self._pid_file_lines()[0]))
            return process if is_alive(process) else None
        except (IndexError, ValueError, psutil.Error):
            return None

    def _pid_file_lines(self) -> list[str]:
        try:
            return [line.strip() for line in self._pid_file.read_text(errors="replace").splitlines()]
        except FileNotFoundError:
            return []


def _wait(condition: Callable[[], bool], timeout_seconds: float) -> bool:
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
