"""Supervises the database under `tazzz up`: keeps the embedded one running, and leaves any other alone.

During a `host move`, `up` runs only what the move asks for, and cleans up after a move that was killed.
"""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from infra.host.move.journal import (
    MoveRequest,
    RunLevel,
    acknowledge,
    find_unfinished_move,
    is_move_running,
    read_request,
)
from infra.host.move.steps import FAULTS, recover_unfinished_move
from infra.host.move.systems import EmbeddedSystem
from infra.processes.children import Backoff, Children, print_notice
from infra.processes.programs import API
from resources.embedded.server import EmbeddedPostgres
from resources.errors import OperatorError
from resources.files.home import opened_folder, try_lock, write_private
from resources.settings import Settings


class ExternalDatabase:
    """A database that TAZZZ_DATABASE_URL names, and that someone else supervises."""

    def __init__(self, url: str) -> None:
        self.url = url

    def start(self) -> None:
        pass

    def poll(self) -> bool:
        return True

    def stop(self) -> None:
        pass


class EmbeddedDatabase:
    def __init__(self, settings: Settings, run_folder: Path) -> None:
        self._server = EmbeddedPostgres(settings.home, channel=settings.conda_channel)
        # It is on disk, so that the next `up` takes over the server of one that was killed.
        self._own_pid_file = run_folder / "started-postgres.pid"
        self._backoff = Backoff()
        self._was_running = False

    @property
    def url(self) -> str:
        return self._server.url

    def start(self) -> None:
        self._backoff.note_start(time.monotonic())
        if self._server.start():
            write_private(self._own_pid_file, str(self._server.pid))
        self._was_running = True

    def poll(self) -> bool:
        """Restarts the server if it has died, and returns whether it runs."""
        if self._was_running and not self._server.is_running():
            self._was_running = False
            self._note_death(f"The database stopped (see {self._server.log}).")
        if not self._was_running and self._backoff.is_due(time.monotonic()):
            try:
                self.start()
            except (OperatorError, OSError) as error:
                self._note_death(str(error))
        return self._was_running

    def stop(self) -> None:
        """Stops the server, unless another command started it."""
        if self._own_pid_file.exists() and self._own_pid_file.read_text() == str(self._server.pid):
            self._server.stop()
        self._own_pid_file.unlink(missing_ok=True)

    def _note_death(self, sentence: str) -> None:
        print_notice(f"{sentence} Starting it again in {self._backoff.note_death(time.monotonic()):g} s.")


def require_no_move(home: Path) -> None:
    if (folder := find_unfinished_move(home)) and is_move_running(folder):
        raise OperatorError(f"`tazzz host move` is moving {home}; start `up` when it has ended.")


class MoveFollower:
    """Stops and starts the children as a `host move` asks, and finishes or undoes one that was killed."""

    def __init__(self, settings: Settings, database: EmbeddedDatabase, cleanup: ExitStack) -> None:
        self.children = Children([], settings.home)
        self._settings = settings
        self._database = database
        self._cleanup = cleanup
        self._run_folder = settings.home / "run"
        self._locked_folders = [self._run_folder.stat()]
        self._last_request: MoveRequest | None = None
        self._backoff = Backoff()

    def follow(self, poll_api: Callable[[], None]) -> bool:
        """Does what a move under way asks for, and returns whether there is one."""
        folder = find_unfinished_move(self._settings.home)
        if folder is None:
            return False
        if not is_move_running(folder):
            self._recover_if_due()
        elif request := read_request(folder):
            if request != self._last_request:
                self._last_request = request
                self._apply(request.want)
            if request.want is not RunLevel.NOTHING:
                # A new disk that fails is the move's to notice and undo, and must not end `up`.
                with suppress(*FAULTS):
                    poll_api()
            if request.want is not RunLevel.SERVING or self.children.are_ready(API):
                with suppress(OSError):
                    acknowledge(folder, request)
        return True

    def recover(self) -> None:
        if outcome := recover_unfinished_move(
            EmbeddedSystem(self._settings, self._apply), patience_seconds=1
        ):
            print_notice(f"A `host move` was interrupted. {outcome}")
        self._lock_run_folder()

    def _recover_if_due(self) -> None:
        if self._backoff.is_due(time.monotonic()):
            self._backoff.note_start(time.monotonic())
            try:
                self.recover()
            except FAULTS as error:
                print_notice(f"{error} Trying again in {self._backoff.note_death(time.monotonic()):g} s.")

    def _apply(self, level: RunLevel) -> None:
        self.children.stop(spared=None if level is RunLevel.NOTHING else API)
        if level is not RunLevel.NOTHING:
            with suppress(*FAULTS):  # The move then tries for itself, and reports why.
                self._lock_run_folder()
                self._database.start()

    def _lock_run_folder(self) -> None:
        """Locks the moved run folder, since a copy does not carry the lock that keeps a second `up` away."""
        current = self._run_folder.stat()
        if any(os.path.samestat(current, each) for each in self._locked_folders):
            return
        if try_lock(self._cleanup.enter_context(opened_folder(self._run_folder))):
            self._locked_folders.append(current)
