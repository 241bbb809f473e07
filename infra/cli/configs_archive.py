"""`tazzz configs archive` and `drop-archive`."""

from pathlib import Path
from typing import Literal

from infra.cli.common import (
    JsonFlag,
    YesFlag,
    confirm,
    open_database,
    print_result,
)
from infra.cli.configs_work import diet_work, tell
from tazzz_assets.configurations.diet import moving


def archive(
    direction: Literal["out", "in"], file: Path, /, *, yes: YesFlag = False, json: JsonFlag = False
) -> None:
    """Move the archive out to a verified file, or back in.

    Parameters
    ----------
    direction
        `out` deletes from the database what it has read back from the file; `in` keeps the file.
    file
        It is never overwritten.
    """
    if direction == "out":
        confirm("The file will be the only copy of the sheets' original text. Move the archive out?", yes=yes)
    move = moving.move_archive_out if direction == "out" else moving.move_archive_in
    with open_database() as conn, diet_work(conn) as work:
        result = move(work, file.expanduser().absolute())
    print_result(result, json=json)


def drop_archive(*, yes: YesFlag = False, json: JsonFlag = False) -> None:
    """Delete the archive for good. The sheets are served as before."""
    tell(moving.DROP_WARNING)
    confirm("Delete the archive for good?", yes=yes)
    with open_database() as conn, diet_work(conn) as work:
        returned_bytes = moving.drop_archive(work)
    print_result({"returned_bytes": returned_bytes}, json=json)
