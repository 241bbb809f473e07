"""Everything that can be refused before a file is copied, and the plan in words."""

from dataclasses import dataclass
from pathlib import Path

from infra.host.move import standby
from infra.host.move.devices import disks_of, used_bytes
from infra.host.move.rsync import Rsync
from infra.host.move.site import Site
from infra.host.move.target import require_room, require_usable
from infra.host.move.trees import Tree
from resources.errors import OperatorError, UsageError
from tazzz_assets.operations.backups.backup import require_dump_room


@dataclass(frozen=True)
class Plan:
    target: Path
    trees: list[Tree]
    dump_folder: Path | None  # None for a rehearsal.
    lines: list[str]
    rsync: Rsync


def has_arrived(site: Site, target: Path) -> bool:
    return any(tree.source == tree.copy for tree in site.trees(target)[:1])


def make_plan(
    site: Site,
    target: Path,
    dump_folder: Path | None,
    *,
    rsync: Rsync,
    allow_same_device: bool,
    spare_mb: int,
) -> Plan:
    trees = site.trees(target)
    require_usable(target, trees)
    for tree in trees:
        tree.require_switchable()
    sizes = [used_bytes(tree.source) for tree in trees]
    require_room(target, sum(sizes), spare_mb)
    source_disks = {disk for tree in trees for disk in disks_of(tree.source)}
    if dump_folder:
        _require_dump_place(dump_folder, [target, *(tree.source for tree in trees)])
        for side, disks in (("source", source_disks), ("target", disks_of(target))):
            if disks_of(dump_folder) & disks and not allow_same_device:
                raise OperatorError(
                    f"{dump_folder} is on the {side}'s device, so one failure could take the dump too; "
                    "name a third device, or pass --allow-same-device."
                )
    site.start_database()
    standby.require_movable(site)
    if dump_folder:
        database_bytes = int(site.query("SELECT pg_database_size(current_database())"))
        require_dump_room(dump_folder, database_bytes / 2, spare_mb)
    steps = [
        f"Copy {tree.source} ({size / 2**20:,.0f} MB) to {tree.copy} while the system runs."
        for tree, size in zip(trees, sizes, strict=True)
    ]
    steps.append("Time a catch-up pass, which predicts the write stop.")
    steps += _real_steps(trees, dump_folder) if dump_folder else ["Leave everything running where it is."]
    notes = site.notes()
    if disks_of(target) & source_disks:
        notes.append(f"{target} is on the disk that is being left; is the new one mounted?")
    lines = [f"{number}. {step}" for number, step in enumerate(steps, 1)] + [
        f"Note: {note}" for note in notes
    ]
    return Plan(target, trees, dump_folder, lines, rsync)


def _real_steps(trees: list[Tree], dump_folder: Path) -> list[str]:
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
