"""The folder on the new disk. `rsync --delete` runs there, so it must hold nothing but our own copy."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from infra.host.move.devices import used_bytes
from infra.host.move.trees import Tree, flush_folder, give_like
from resources.errors import OperatorError, UsageError
from resources.files.disk import require_free_space

MARK = ".tazzz-move.json"
# The database goes on growing between the passes.
GROWTH_SHARE = 0.1


class Mark(Struct):
    """Stands in the target until the move is committed, after which its files are nobody's copy."""

    sources: list[str]
    # False while a pass runs. After one that was cut short, sizes and times prove nothing.
    is_flushed: bool


def read_mark(target: Path) -> Mark | None:
    try:
        return msgspec.json.decode((target / MARK).read_bytes(), type=Mark)
    except (OSError, msgspec.DecodeError):
        return None


def write_mark(target: Path, trees: Sequence[Tree], *, is_flushed: bool) -> None:
    draft = target / f"{MARK}.draft"
    with draft.open("wb") as file:
        file.write(msgspec.json.encode(Mark(_sources(trees), is_flushed)))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(target / MARK)
    flush_folder(target)


def require_usable(target: Path, trees: Sequence[Tree]) -> None:
    for tree in trees:
        if target.is_relative_to(tree.source) or tree.source.is_relative_to(target):
            raise UsageError(f"{target} and {tree.source} must not be one inside the other.")
    if not target.exists():
        if not target.parent.is_dir():
            raise UsageError(f"There is no folder {target.parent}; is the new disk mounted?")
        return
    if not target.is_dir():
        raise UsageError(f"{target} is not a folder.")
    own = {"lost+found", f"{MARK}.draft"}
    if (mark := read_mark(target)) and mark.sources == _sources(trees):
        own |= {MARK, *(tree.copy.name for tree in trees if not tree.copy.is_symlink())}
    if foreign := sorted({each.name for each in target.iterdir()} - own):
        raise OperatorError(
            f"{target} holds something else ({', '.join(foreign[:3])}); name an empty folder."
        )


def require_room(target: Path, size_bytes: int, spare_mb: int) -> None:
    copied_bytes = used_bytes(target) if target.exists() else 0
    needed_bytes = size_bytes * (1 + GROWTH_SHARE) - copied_bytes
    require_free_space(target, "the copy and a tenth more need", needed_bytes, spare_mb)


def create(target: Path, trees: Sequence[Tree]) -> None:
    if not target.exists():
        target.mkdir(mode=0o711)
        give_like(target, trees[0].source)


def require_reachable(target: Path, home: Path) -> None:
    """Root may be moving the home of a user who cannot enter the new disk."""
    owner = home.stat()
    if os.geteuid() == 0 and owner.st_uid != 0:
        probe = subprocess.run(["test", "-x", target], user=owner.st_uid, group=owner.st_gid, check=False)
        if probe.returncode:
            raise OperatorError(
                f"The owner of {home} cannot enter {target}; mend the modes on the way to it."
            )


def _sources(trees: Sequence[Tree]) -> list[str]:
    return [str(tree.source) for tree in trees]
