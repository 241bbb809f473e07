"""What `up` must have to itself before it starts anything: the home, its ports, a private socket."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path

from infra.processes.supervisor.console import say
from infra.processes.supervisor.processes import end_processes
from infra.processes.supervisor.programs import listeners
from resources.errors import OperatorError, UsageError
from resources.files.home import opened_folder, private_folder, try_lock, write_private
from resources.settings import Settings
from resources.system import bind_error

SOCKET_NAME = "code.sock"


@contextmanager
def claimed_home(home: Path) -> Iterator[Path]:
    """Yields the folder for this run's own files, having ended whatever a killed `up` left running."""
    run_folder = private_folder(private_folder(home) / "run")
    pid_file = run_folder / "up.pid"
    with opened_folder(run_folder) as descriptor:
        if not try_lock(descriptor):
            process = ""
            with suppress(OSError):
                process = f" (process {pid_file.read_text()})"
            raise OperatorError(
                f"`tazzz up` is already running on {home}{process}; stop it, or set another TAZZZ_HOME."
            )
        write_private(pid_file, str(os.getpid()))
        try:
            if ended := end_processes(home):
                say(f"Ended {ended} processes that an earlier `tazzz up` left running.")
            yield run_folder
        finally:
            pid_file.unlink(missing_ok=True)


def require_free_ports(settings: Settings) -> None:
    for one, other in combinations(listeners(settings), 2):
        if one.port == other.port:
            raise UsageError(
                f"{one.setting}_PORT and {other.setting}_PORT are both {one.port}; they must differ."
            )
    for _, setting, host, port in listeners(settings):
        error = bind_error(host, port)
        if error and error.errno == errno.EADDRINUSE:
            raise OperatorError(f"Port {port} is already in use; free it, or set another {setting}_PORT.")
        if error:
            raise OperatorError(
                f"Cannot listen on {host}:{port} ({error.strerror}); check {setting}_HOST and {setting}_PORT."
            )


@contextmanager
def code_socket(run_folder: Path) -> Iterator[Path]:
    """A socket, since a port would let any local user run code. In /tmp, since its path must be short."""
    link = run_folder / "sockets"
    _remove_socket_folder(link)
    link.symlink_to(tempfile.mkdtemp(prefix="tazzz-", dir="/tmp"))
    try:
        yield link.readlink() / SOCKET_NAME
    finally:
        _remove_socket_folder(link)


def _remove_socket_folder(link: Path) -> None:
    with suppress(OSError):
        (link / SOCKET_NAME).unlink(missing_ok=True)
        link.readlink().rmdir()
    link.unlink(missing_ok=True)
