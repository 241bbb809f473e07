"""How a move tells a running `up` what to run: a request and an answer, as files beside the journal."""

import secrets
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import psutil

from infra.host.move.journal import write_shared
from resources.errors import OperatorError
from resources.files.home import opened_folder, try_lock
from resources.system import is_alive

ANSWER_SECONDS = 120


class Want(StrEnum):
    READERS = "readers"  # The database and the API, and nothing that writes.
    SERVING = "serving"  # The same, answered only once the API listens.
    NOTHING = "nothing"


class Request(NamedTuple):
    want: Want
    token: str


def running_up(home: Path) -> psutil.Process | None:
    with suppress(FileNotFoundError, psutil.NoSuchProcess), opened_folder(home / "run") as descriptor:
        if not try_lock(descriptor, shared=True):
            return psutil.Process(int((home / "run" / "up.pid").read_text()))
    return None


def ask(up: psutil.Process, folder: Path, want: Want) -> None:
    token = secrets.token_hex(8)
    write_shared(folder / "request", f"{want} {token}")
    deadline = time.monotonic() + ANSWER_SECONDS
    while is_alive(up) and _text(folder / "answer") != token:
        if time.monotonic() > deadline:
            raise OperatorError(
                f"`tazzz up` (process {up.pid}) did not answer in {ANSWER_SECONDS} s: "
                "its API does not start, or it is an older release's and needs restarting."
            )
        time.sleep(0.02)


def read_request(folder: Path) -> Request | None:
    want, _, token = _text(folder / "request").partition(" ")
    return Request(Want(want), token) if token else None


def answer(folder: Path, request: Request) -> None:
    if _text(folder / "answer") != request.token:
        write_shared(folder / "answer", request.token)


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
