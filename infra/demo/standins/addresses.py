"""Where the stand-ins listen: on loopback, and nowhere else."""

import socket

BACKLOG = 2_048
_HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """Port 0 takes a free one. Clients may connect at once: they wait until the server runs."""
    return socket.create_server((_HOST, port), backlog=BACKLOG)


def url_of(port: int) -> str:
    return f"http://{_HOST}:{port}"
