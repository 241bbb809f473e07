"""Locks the home, checks the ports and makes the code server's socket, before `up` or `serve` starts."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path

from infra.processes.children import Program, end_processes, print_notice
from infra.processes.programs import CODE_SERVER, DAEMON, Listener, listeners, shared_code_socket
from resources.errors import OperatorError, UsageError
from resources.files.home import opened_folder, private_folder, try_lock, write_private
from resources.settings import Settings
from resources.system import bind_error

SOCKET_NAME = "code.sock"
MAX_SOCKET_PATH_BYTES = 103
ONE_PER_HOME = (CODE_SERVER, DAEMON)


@contextmanager
def locked_home(home: Path) -> Iterator[Path]:
    """Locks the home for `up`, ends what a killed `up` left running, and yields the folder `run`."""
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
                print_notice(f"Ended {ended} processes that an earlier `tazzz up` left running.")
            yield run_folder
        finally:
            pid_file.unlink(missing_ok=True)


def lock_home_shared(settings: Settings, program: Program) -> list[int]:
    """Locks the home for one program of `serve`, and returns the descriptors. `up` locks it exclusively."""
    socket = shared_code_socket(settings)
    if len(os.fsencode(socket)) > MAX_SOCKET_PATH_BYTES:
        raise UsageError(f"{socket} is too long for a socket; set TAZZZ_CODE_SOCKET to a shorter path.")
    private_folder(socket.parent)
    run_folder = private_folder(settings.home / "run")
    locks = [os.open(run_folder, os.O_RDONLY)]
    if not try_lock(locks[0], shared=True):
        raise OperatorError(f"`tazzz up` is running on {settings.home}, with its own {program.name}.")
    if program.name in ONE_PER_HOME:
        locks.append(os.open(run_folder / f"{program.name}.lock", os.O_RDONLY | os.O_CREAT, 0o600))
        if not try_lock(locks[1]):
            raise OperatorError(f"{program.name} is already running on {settings.home}.")
    return locks


def require_free_ports(settings: Settings) -> None:
    for one, other in combinations(listeners(settings), 2):
        if one.port == other.port:
            raise UsageError(
                f"{one.setting}_PORT and {other.setting}_PORT are both {one.port}; they must differ."
            )
    for listener in listeners(settings):
        require_free_port(listener)


def require_free_port(listener: Listener) -> None:
    _, setting, host, port = listener
    error = bind_error(host, port)
    if error and error.errno == errno.EADDRINUSE:
        raise OperatorError(f"Port {port} is already in use; free it, or set another {setting}_PORT.")
    if error:
        raise OperatorError(
            f"Cannot listen on {host}:{port} ({error.strerror}); check {setting}_HOST and {setting}_PORT."
        )


@contextmanager
def private_code_socket(run_folder: Path) -> Iterator[Path]:
    """Yields a socket's path, in /tmp to keep it short. A port would let any local user run code."""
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
