"""The move itself, and the way out of one that failed or was killed."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psycopg
from msgspec import Struct

from infra.host.move import standby
from infra.host.move.copying import Copier
from infra.host.move.inbox import carry_over_inbox
from infra.host.move.journal import Journal, open_move, read_journal, taking_turn
from infra.host.move.site import Site
from infra.host.move.target import MARK
from resources.errors import OperatorError
from tazzz_assets.operations.backups.backup import new_dump_name
from tazzz_assets.operations.backups.dumps import Show

FAULTS = (OperatorError, OSError, psycopg.Error)
PID_FILE = "postmaster.pid"


class Moved(Struct):
    dump: str
    write_stop_seconds: float
    read_outage_seconds: float
    background_pause_seconds: float
    old_files: list[str]


class Clock:
    def __init__(self) -> None:
        self.seconds = self._started = 0.0

    def start(self) -> None:
        self._started = time.monotonic()

    def stop(self) -> None:
        self.seconds = round(self.seconds + time.monotonic() - self._started, 1)


def move(site: Site, copier: Copier, dump_folder: Path, show: Show) -> Moved:
    dump = site.dump(dump_folder / new_dump_name(), show)
    show("Catching up")
    site.query("CHECKPOINT")
    copier.copy()
    journal = Journal(copier.target, list(copier.trees), site.running())
    background, writes, reads = Clock(), Clock(), Clock()
    journal.save()
    try:
        show("Stopping the writers")
        background.start()
        site.stop_writers()
        # Twice, so that the one at shutdown has only the last moments to write.
        site.query("CHECKPOINT")
        site.query("CHECKPOINT")
        writes.start()
        _cross(site, copier, journal, reads, show)
        journal.is_committed = True
        journal.save()
        show("Allowing writes")
        standby.open_to_writes(site)
        writes.stop()
    except (*FAULTS, KeyboardInterrupt) as error:
        cause = str(error).partition("\n")[0].rstrip(".") or "It was interrupted"
        raise OperatorError(f"{cause}. {_settle_or_explain(site, journal.folder)}") from error
    _finish(site, journal)
    background.stop()
    old_files = [str(tree.old_files) for tree in journal.trees]
    return Moved(dump.path, writes.seconds, reads.seconds, background.seconds, old_files)


def _cross(site: Site, copier: Copier, journal: Journal, reads: Clock, show: Show) -> None:
    """From a read-only database on the old disk to a verified, read-only one on the new."""
    show("Closing the database to writes")
    reads.start()
    standby.close_to_writes(site)
    reads.stop()
    # Before the copy: without data checksums, reading sets hint bits and so dirties files.
    before = standby.fingerprint(site)
    show("Copying the last changes")
    copier.copy()
    show("Stopping the database")
    reads.start()
    with site.held_down():
        show("Running the final rsync")
        copier.copy(is_final=True)
        show("Switching")
        for tree in journal.trees:
            tree.switch()
    show("Starting on the new disk")
    site.start_database()
    site.start_api(journal.running)
    reads.stop()
    show("Verifying")
    _verify(site, journal, before)
    for tree in journal.trees:
        if unfinished := carry_over_inbox(tree.old_files, tree.copy):
            raise OperatorError(
                f"{unfinished[0].name} is still being written to the inbox; move again after that."
            )


def _verify(site: Site, journal: Journal, before: dict[str, Any]) -> None:
    standby.require_read_only(site)
    after = standby.fingerprint(site)
    if differing := sorted(name for name in before | after if before.get(name) != after.get(name)):
        raise OperatorError(f"The copy differs in {', '.join(differing[:3])}.")
    # The final pass copied no such file, so only a server that started on the copy can have written it.
    if not (site.data_folder / PID_FILE).resolve(strict=True).is_relative_to(journal.target):
        raise OperatorError("The database does not run on the new disk.")


def settle_open_move(site: Site, patience_seconds: float) -> str | None:
    """Ends a move whose command was killed, and says how."""
    if (folder := open_move(site.root)) is None:
        return None
    with taking_turn(folder, patience_seconds):
        # `up` may have done it meanwhile.
        return _settle(site, read_journal(folder)) if open_move(site.root) else None


def _settle(site: Site, journal: Journal) -> str:
    """Safe to repeat from any point. It goes back unless the new disk may have taken a write."""
    # Somebody may have promoted the new server by hand, and it may have taken writes since.
    if all(tree.is_switched for tree in journal.trees) and standby.is_promoted(site):
        journal.is_committed = True
    if not journal.is_committed:
        _switch_back(site, journal)
    site.start_database()
    # A container that could not be stopped still runs on the other disk, and must not be promoted.
    if not (site.data_folder / PID_FILE).exists():
        with site.held_down():
            pass
        site.start_database()
    standby.open_to_writes(site)
    _finish(site, journal)
    return f"The system runs on the {'new' if journal.is_committed else 'old'} disk, with every write."


def _switch_back(site: Site, journal: Journal) -> None:
    # Before anything stops: `up` may lack the rights of the move that was killed.
    for tree in journal.trees:
        tree.require_right_to_switch_back()
    with ExitStack() as stack:
        if any(tree.is_switched for tree in journal.trees):
            # A dead disk must not bar the way back. What still runs on it is read-only.
            with suppress(*FAULTS):
                stack.enter_context(site.held_down())
        for tree in journal.trees:
            was_switched = tree.is_switched
            tree.switch_back()
            if was_switched:
                with suppress(OSError):  # The new disk may be dead.
                    carry_over_inbox(tree.copy, tree.source)


def _finish(site: Site, journal: Journal) -> None:
    if journal.is_committed:
        (journal.target / MARK).unlink(missing_ok=True)
    site.resume(journal.running)
    journal.close()


def _settle_or_explain(site: Site, folder: Path) -> str:
    try:
        return _settle(site, read_journal(folder))
    except FAULTS as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        return f"Starting again failed too ({cause}). No write is lost: mend that, and run the move again."
