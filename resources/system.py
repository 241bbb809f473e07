"""Calls to the operating system about ports, processes and memory."""

import ctypes
import socket

import psutil


def bind_error(host: str, port: int) -> OSError | None:
    """Returns the error that a server would get from binding the address, if any."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.socket(family) as probe:
            # The servers set this too, so connections that a stopped server left closing do not count.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(address)
    except OSError as error:
        return error
    return None


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def release_free_memory() -> None:
    """Gives freed memory back to the system, which glibc does not do for blocks amid its heap."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
