"""The steps of a move in their order: the rehearsal, the cutover, and the recovery from a failure."""

import shutil
import time
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psycopg
from msgspec import Struct

from infra.host.files import copy_owner, first_line, flush
from infra.host.move import standby
from infra.host.move.copying import COPY_STATE_FILE, Copier
from infra.host.move.journal import (
    LOCK_WAIT_SECONDS,
    MoveJournal,
    find_unfinished_move,
    move_lock,
    read_journal,
)
from infra.host.move.systems import MovableSystem
from resources.errors import OperatorError
from tazzz_assets.ingest.inbox_folder import WORK, OutcomeFolder, is_open_for_writing
from tazzz_assets.operations.backups.backup import new_dump_name
from tazzz_assets.operations.backups.dumps import Show

FAULTS = (OperatorError, OSError, psycopg.Error)
PID_FILE = "postmaster.pid"
# This stands for what a rehearsal cannot time: two restarts of Postgres and one of the API.
RESTARTS_SECONDS = 8


class RehearsalResult(Struct):
    first_copy_seconds: float
    catch_up_seconds: float
    predicted_write_stop_seconds: float


class MoveResult(Struct):
    dump: str
    write_stop_seconds: float
    read_outage_seconds: float
    background_pause_seconds: float
    old_files: list[str]


class Stopwatch:
    """Adds up the time between each start and stop."""

    def __init__(self) -> None:
        self.seconds = self._started = 0.0

    def start(self) -> None:
        self._started = time.monotonic()

    def stop(self) -> None:
        self.seconds = round(self.seconds + time.monotonic() - self._started, 1)


def rehearse(system: MovableSystem, copier: Copier, show: Show) -> RehearsalResult:
    """Copies while the system runs, and predicts how long a move would stop the writes."""
    show("Copying while the system runs")
    system.query("CHECKPOINT")
    first_copy_seconds = copier.copy()
    show("Timing a catch-up pass")
    # The files that a checkpoint writes are the ones that a real stop would have to copy.
    system.query("CHECKPOINT")
    catch_up_seconds = copier.copy()
    started = time.monotonic()
    standby.fingerprint(system)
    predicted_seconds = catch_up_seconds + 2 * (time.monotonic() - started) + RESTARTS_SECONDS
    return RehearsalResult(
        round(first_copy_seconds, 1), round(catch_up_seconds, 1), round(predicted_seconds, 1)
    )


def move(system: MovableSystem, copier: Copier, dump_folder: Path, show: Show) -> MoveResult:
    """Moves a rehearsed system. A failure before the new disk takes a write returns it to the old one."""
    dump = system.dump(dump_folder / new_dump_name(), show)
    show("Catching up")
    system.query("CHECKPOINT")
    copier.copy()
    journal = MoveJournal(copier.target, list(copier.trees), system.running())
    background, writes, reads = Stopwatch(), Stopwatch(), Stopwatch()
    journal.save()
    try:
        show("Stopping the writers")
        background.start()
        system.stop_writers()
        # After a second checkpoint, the one at shutdown has only the last moments to write.
        system.query("CHECKPOINT")
        system.query("CHECKPOINT")
        writes.start()
        _cut_over(system, copier, journal, reads, show)
        journal.is_committed = True
        journal.save()
        show("Allowing writes")
        standby.open_to_writes(system)
        writes.stop()
    except (*FAULTS, KeyboardInterrupt) as error:
        cause = first_line(error) or "It was interrupted"
        raise OperatorError(f"{cause}. {_recover_or_explain(system, journal.folder)}") from error
    _finish(system, journal)
    background.stop()
    old_files = [str(tree.old_files) for tree in journal.trees]
    return MoveResult(dump.path, writes.seconds, reads.seconds, background.seconds, old_files)


def _cut_over(
    system: MovableSystem, copier: Copier, journal: MoveJournal, reads: Stopwatch, show: Show
) -> None:
    """Closes the database to writes on the old disk, and leaves it verified and read-only on the new."""
    show("Closing the database to writes")
    reads.start()
    standby.close_to_writes(system)
    reads.stop()
    # This precedes the copy: without data checksums, reading sets hint bits and so dirties files.
    before = standby.fingerprint(system)
    show("Copying the last changes")
    copier.copy()
    show("Stopping the database")
    reads.start()
    with system.kept_stopped():
        show("Running the final rsync")
        copier.copy(is_final=True)
        show("Switching")
        for tree in journal.trees:
            tree.switch()
    show("Starting on the new disk")
    system.start_database()
    system.start_api(journal.running)
    reads.stop()
    show("Verifying")
    _verify(system, journal, before)
    for tree in journal.trees:
        if unfinished := _carry_over_inbox(tree.old_files, tree.copy):
            raise OperatorError(
                f"{unfinished[0].name} is still being written to the inbox; move again after that."
            )


def _verify(system: MovableSystem, journal: MoveJournal, before: dict[str, Any]) -> None:
    standby.require_read_only(system)
    after = standby.fingerprint(system)
    if differing := sorted(name for name in before | after if before.get(name) != after.get(name)):
        raise OperatorError(f"The copy differs in {', '.join(differing[:3])}.")
    # The final pass copied no such file, so only a server that started on the copy can have written it.
    if not (system.data_folder / PID_FILE).resolve(strict=True).is_relative_to(journal.target):
        raise OperatorError("The database does not run on the new disk.")


def recover_unfinished_move(system: MovableSystem, patience_seconds: float = LOCK_WAIT_SECONDS) -> str | None:
    """Ends a move whose command was killed. Returns a sentence on the outcome, or None if there was none."""
    if (folder := find_unfinished_move(system.root)) is None:
        return None
    with move_lock(folder, patience_seconds):
        # `up` may have done it meanwhile.
        return _recover(system, read_journal(folder)) if find_unfinished_move(system.root) else None


def _recover(system: MovableSystem, journal: MoveJournal) -> str:
    """Goes back to the old disk, unless the new one may have taken a write. It can be repeated at will."""
    # Somebody may have promoted the new server by hand, and it may have taken writes since.
    if all(tree.is_switched for tree in journal.trees) and standby.is_promoted(system):
        journal.is_committed = True
    if not journal.is_committed:
        _switch_back(system, journal)
    system.start_database()
    # A container that could not be stopped still runs on the other disk, and must not be promoted.
    if not (system.data_folder / PID_FILE).exists():
        with system.kept_stopped():
            pass
        system.start_database()
    standby.open_to_writes(system)
    _finish(system, journal)
    return f"The system runs on the {'new' if journal.is_committed else 'old'} disk, with every write."


def _switch_back(system: MovableSystem, journal: MoveJournal) -> None:
    # This is checked before anything stops: `up` may lack the rights of the move that was killed.
    for tree in journal.trees:
        tree.require_right_to_switch_back()
    with ExitStack() as stack:
        if any(tree.is_switched for tree in journal.trees):
            # A dead disk must not bar the way back. What still runs on it is read-only.
            with suppress(*FAULTS):
                stack.enter_context(system.kept_stopped())
        for tree in journal.trees:
            was_switched = tree.is_switched
            tree.switch_back()
            if was_switched:
                with suppress(OSError):  # The new disk may be dead.
                    _carry_over_inbox(tree.copy, tree.source)


def _finish(system: MovableSystem, journal: MoveJournal) -> None:
    if journal.is_committed:
        (journal.target / COPY_STATE_FILE).unlink(missing_ok=True)
    system.resume(journal.running)
    journal.close()


def _recover_or_explain(system: MovableSystem, folder: Path) -> str:
    try:
        return _recover(system, read_journal(folder))
    except FAULTS as error:
        cause = first_line(error)
        return f"Starting again failed too ({cause}). No write is lost: mend that, and run the move again."


def _carry_over_inbox(left_home: Path, kept_home: Path) -> list[Path]:
    """Copies the inbox's files that `kept_home` lacks or has older, and returns those still being written.

    No step of a move can stop people from dropping files there around the switch.
    """
    inbox = left_home / "inbox"
    return _copy_newer(inbox, kept_home / "inbox", (WORK, *OutcomeFolder)) if inbox.is_dir() else []


def _copy_newer(left: Path, kept: Path, skipped_names: Collection[str] = ()) -> list[Path]:
    if not kept.exists():
        kept.mkdir()
        shutil.copymode(left, kept)
        copy_owner(kept, left)
    if kept.samefile(left):  # The inbox is a link that leads out of the home.
        return []
    unfinished = []
    for path in left.iterdir():
        copy = kept / path.name
        if path.name in skipped_names or path.is_symlink() or copy.is_symlink():
            continue
        if path.is_dir():
            unfinished += _copy_newer(path, copy)
        elif path.is_file() and is_open_for_writing(path):
            unfinished.append(path)
        elif path.is_file() and not (copy.exists() and copy.stat().st_mtime_ns >= path.stat().st_mtime_ns):
            shutil.copy2(path, copy)
            copy_owner(copy, path)
            flush(copy)
    return unfinished
