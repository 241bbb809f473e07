"""Plans a move and prepares its target. Whatever can be refused is refused before a file is copied."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from infra.host.files import copy_owner, disks_of, used_bytes
from infra.host.move import standby
from infra.host.move.copying import COPY_STATE_DRAFT, COPY_STATE_FILE, Copier, Rsync, read_copy_state
from infra.host.move.journal import move_lock
from infra.host.move.systems import MovableSystem
from infra.host.move.trees import MovedTree, make_side_folder, side_folder
from resources.errors import OperatorError, UsageError
from resources.files.disk import MB, require_free_space
from tazzz_assets.operations.backups.backup import require_dump_room

# The database goes on growing between the passes.
GROWTH_SHARE = 0.1


@dataclass(frozen=True)
class MovePlan:
    target: Path
    trees: list[MovedTree]
    dump_folder: Path | None  # A rehearsal has none.
    lines: list[str]  # These tell the operator what will happen.
    rsync: Rsync


def has_arrived(system: MovableSystem, target: Path) -> bool:
    """Returns whether an earlier move has taken the system to this target."""
    return any(tree.source == tree.copy for tree in system.trees(target)[:1])


def make_plan(
    system: MovableSystem,
    target: Path,
    dump_folder: Path | None,
    *,
    rsync: Rsync,
    allow_same_device: bool,
    reserve_mb: int,
) -> MovePlan:
    trees = system.trees(target)
    _require_usable_target(target, trees)
    for tree in trees:
        tree.require_switchable()
    sizes = [used_bytes(tree.source) for tree in trees]
    _require_room(target, sum(sizes), reserve_mb)
    source_disks = {disk for tree in trees for disk in disks_of(tree.source)}
    if dump_folder:
        _require_dump_place(dump_folder, [target, *(tree.source for tree in trees)])
        for side, disks in (("source", source_disks), ("target", disks_of(target))):
            if disks_of(dump_folder) & disks and not allow_same_device:
                raise OperatorError(
                    f"{dump_folder} is on the {side}'s device, so one failure could take the dump too; "
                    "name a third device, or pass --allow-same-device."
                )
    system.start_database()
    standby.require_movable(system)
    if dump_folder:
        database_bytes = int(system.query("SELECT pg_database_size(current_database())"))
        require_dump_room(dump_folder, database_bytes / 2, reserve_mb)
    steps = [
        f"Copy {tree.source} ({size / MB:,.0f} MB) to {tree.copy} while the system runs."
        for tree, size in zip(trees, sizes, strict=True)
    ]
    steps.append("Time a catch-up pass, which predicts the write stop.")
    steps += _cutover_steps(trees, dump_folder) if dump_folder else ["Leave everything running where it is."]
    notes = system.notes()
    if disks_of(target) & source_disks:
        notes.append(f"{target} is on the disk that is being left; is the new one mounted?")
    lines = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    lines += [f"Note: {note}" for note in notes]
    return MovePlan(target, trees, dump_folder, lines, rsync)


@contextmanager
def prepared_copier(plan: MovePlan) -> Iterator[Copier]:
    """Creates the target, and yields a copier while the locks on both disks are held."""
    with move_lock(make_side_folder(plan.trees[0].source)):
        _create_target(plan.target, plan.trees)
        with move_lock(plan.target) as lock:
            # The target may have changed while the operator was asked to confirm.
            _require_usable_target(plan.target, plan.trees)
            _require_reachable(plan.target, plan.trees[0].source)
            try:
                for tree in plan.trees:
                    tree.try_switching()
                yield Copier(plan.rsync, plan.target, plan.trees, lock)
            finally:
                for tree in plan.trees:
                    with suppress(OSError):  # It holds the old files, or the journal.
                        side_folder(tree.source).rmdir()


def _cutover_steps(trees: list[MovedTree], dump_folder: Path) -> list[str]:
    return [
        f"Write a verified dump to {dump_folder}, and catch up again.",
        "Stop the writers, make the database read-only and copy what changed; the API keeps reading.",
        "Stop the API and Postgres, and run the final rsync --delete.",
        *(f"Make {tree.source} a link to the copy; its files stay in {tree.old_files}." for tree in trees),
        "Start, verify, and allow writes. A failure before that returns to the old disk.",
    ]


def _require_dump_place(dump_folder: Path, moving: list[Path]) -> None:
    if not dump_folder.is_dir():
        raise UsageError(f"There is no folder {dump_folder} for the dump.")
    for folder in moving:
        if dump_folder.is_relative_to(folder):
            raise UsageError(f"The dump cannot go inside {folder}.")


def _require_usable_target(target: Path, trees: Sequence[MovedTree]) -> None:
    """Refuses a target that holds anything but this move's own copy, since `rsync --delete` runs there."""
    for tree in trees:
        if target.is_relative_to(tree.source) or tree.source.is_relative_to(target):
            raise UsageError(f"{target} and {tree.source} must not be one inside the other.")
    if not target.exists():
        if not target.parent.is_dir():
            raise UsageError(f"There is no folder {target.parent}; is the new disk mounted?")
        return
    if not target.is_dir():
        raise UsageError(f"{target} is not a folder.")
    own = {"lost+found", COPY_STATE_DRAFT}
    if (state := read_copy_state(target)) and state.sources == [str(tree.source) for tree in trees]:
        own |= {COPY_STATE_FILE, *(tree.copy.name for tree in trees if not tree.copy.is_symlink())}
    if foreign := sorted({each.name for each in target.iterdir()} - own):
        raise OperatorError(
            f"{target} holds something else ({', '.join(foreign[:3])}); name an empty folder."
        )


def _require_room(target: Path, size_bytes: int, reserve_mb: int) -> None:
    copied_bytes = used_bytes(target) if target.exists() else 0
    needed_bytes = size_bytes * (1 + GROWTH_SHARE) - copied_bytes
    require_free_space(target, "the copy and a tenth more need", needed_bytes, reserve_mb)


def _create_target(target: Path, trees: Sequence[MovedTree]) -> None:
    if not target.exists():
        target.mkdir(mode=0o711)
        copy_owner(target, trees[0].source)


def _require_reachable(target: Path, home: Path) -> None:
    """Refuses a target that the home's owner cannot enter, as may happen when root runs the move."""
    owner = home.stat()
    if os.geteuid() == 0 and owner.st_uid != 0:
        probe = subprocess.run(["test", "-x", target], user=owner.st_uid, group=owner.st_gid, check=False)
        if probe.returncode:
            raise OperatorError(
                f"The owner of {home} cannot enter {target}; mend the modes on the way to it."
            )
