"""`up` during a `host move`: it runs only what the move asks for, and ends a move that was killed."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from infra.host.move.embedded import EmbeddedSite
from infra.host.move.handshake import Request, Want, answer, read_request
from infra.host.move.journal import is_attended, open_move
from infra.host.move.steps import FAULTS, settle_open_move
from infra.processes.supervisor.backoff import Backoff
from infra.processes.supervisor.children import Children
from infra.processes.supervisor.console import say
from infra.processes.supervisor.database import EmbeddedDatabase
from infra.processes.supervisor.programs import API
from resources.errors import OperatorError
from resources.files.home import opened_folder, try_lock
from resources.settings import Settings


def require_no_move(home: Path) -> None:
    if (folder := open_move(home)) and is_attended(folder):
        raise OperatorError(f"`tazzz host move` is moving {home}; start `up` when it has ended.")


class MoveFollower:
    def __init__(self, settings: Settings, database: EmbeddedDatabase, cleanup: ExitStack) -> None:
        self.children = Children([], settings.home)
        self._settings = settings
        self._database = database
        self._cleanup = cleanup
        self._run_folder = settings.home / "run"
        self._claimed = [self._run_folder.stat()]
        self._obeyed: Request | None = None
        self._backoff = Backoff()

    def follow(self, tend_api: Callable[[], None]) -> bool:
        """Whether a move has the say."""
        folder = open_move(self._settings.home)
        if folder is None:
            return False
        if not is_attended(folder):
            self._settle_if_due()
        elif request := read_request(folder):
            if request != self._obeyed:
                self._obeyed = request
                self._obey(request.want)
            if request.want is not Want.NOTHING:
                # A new disk that fails is the move's to notice and undo, and must not end `up`.
                with suppress(*FAULTS):
                    tend_api()
            if request.want is not Want.SERVING or self.children.are_ready(API):
                with suppress(OSError):
                    answer(folder, request)
        return True

    def settle(self) -> None:
        if outcome := settle_open_move(EmbeddedSite(self._settings, self._obey), patience_seconds=1):
            say(f"A `host move` was interrupted. {outcome}")
        self._claim_run_folder()

    def _settle_if_due(self) -> None:
        if self._backoff.is_due(time.monotonic()):
            self._backoff.note_start(time.monotonic())
            try:
                self.settle()
            except FAULTS as error:
                say(f"{error} Trying again in {self._backoff.note_death(time.monotonic()):g} s.")

    def _obey(self, want: Want) -> None:
        self.children.stop(spared=None if want is Want.NOTHING else API)
        if want is not Want.NOTHING:
            with suppress(*FAULTS):  # The move then tries for itself, and reports why.
                self._claim_run_folder()
                self._database.start()

    def _claim_run_folder(self) -> None:
        """The copy of the folder does not carry the lock that keeps a second `up` away."""
        current = self._run_folder.stat()
        if any(os.path.samestat(current, each) for each in self._claimed):
            return
        if try_lock(self._cleanup.enter_context(opened_folder(self._run_folder))):
            self._claimed.append(current)
