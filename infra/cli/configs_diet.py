"""`tazzz configs`: the inventory, lz4, the diet and the ways back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators
from msgspec.structs import asdict

from infra.batches import build_runner
from infra.cli.common import (
    JsonFlag,
    NeedlessYes,
    YesFlag,
    confirm,
    open_database,
    print_line,
    print_result,
    progress_line,
)
from resources.batches import Progress
from resources.database import Connection
from resources.settings import load_settings
from tazzz_assets.configurations.diet import lz4 as toast
from tazzz_assets.configurations.diet import moving
from tazzz_assets.configurations.diet.inventory import take_inventory
from tazzz_assets.configurations.diet.report import read_report
from tazzz_assets.configurations.diet.restore import ACCEPT_SLIM_WARNING, restore_sheets
from tazzz_assets.configurations.diet.rewrite import OUTSIDE_READERS_WARNING, return_all_space, slim_sheets
from tazzz_assets.configurations.diet.space import (
    REWRITE_BYTES_PER_SECOND,
    Returned,
    live_bytes,
    lock_limit_seconds,
)
from tazzz_assets.configurations.diet.training import packing_advice
from tazzz_assets.configurations.diet.work import Fault, Work
from tazzz_assets.configurations.storage.keys import decide_key

Switch = Annotated[bool, Parameter(negative=())]
KeyPaths = Annotated[Sequence[str], Parameter(negative=(), show_default=False)]
SHOWN_FAULTS = 20

_tell = partial(print_line, is_aside=True)


def inventory(
    *,
    keep: KeyPaths = (),
    leave_out: KeyPaths = (),
    sample: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=10**9))] = None,
    json: JsonFlag = False,
) -> None:
    """Each key's share of the bytes, who reads it, and the keys that are new.

    Parameters
    ----------
    keep
        Add a key to the whitelist, such as properties.wiki_info.abstract.
    leave_out
        Take an added key off the whitelist, or accept that a new one is only archived.
    sample
        Read this many rows, not all.
    """
    with open_database() as conn, _work(conn) as work:
        with conn.transaction():
            for paths, is_kept in ((keep, True), (leave_out, False)):
                for path in paths:
                    decide_key(conn, path, is_kept=is_kept)
        found = take_inventory(work, sample)
    print_result(found, json=json)
    for key in () if json else found.keys:
        use = ", ".join(key.consumers) or ("kept by the operator" if key.is_kept else "nobody")
        print_line(f"{key.share_pct:6.2f}%  {key.bytes:>15,}  {key.path:<50}  {use}{'  NEW' * key.is_new}")
    _tell_of(found.faults, found.new_keys)
    if keep or leave_out:
        _tell("New sheets follow the whitelist at once; `tazzz configs diet` applies it to the stored ones.")


def lz4(
    *, undo: Switch = False, dry_run: Switch = False, yes: YesFlag = False, json: JsonFlag = False
) -> None:
    """Recompress the text columns with lz4. Their readers notice nothing.

    Parameters
    ----------
    undo
        Go back to pglz.
    dry_run
        Only estimate, on a copy of 100 rows.
    """
    with open_database() as conn:
        if not toast.has_lz4(conn):
            print_result({"skipped": toast.NO_LZ4}, json=json)
            return
        figures = asdict(estimate := toast.estimate_lz4(conn))
        if not dry_run:
            method: toast.Method = "pglz" if undo else "lz4"
            seconds = lock_limit_seconds(load_settings(), live_bytes(conn, "car_configurations"))
            _tell(
                f"A copy of {estimate.sampled_rows} rows takes {estimate.sample_pglz_bytes:,} bytes under "
                f"pglz and {estimate.sample_lz4_bytes:,} under lz4."
            )
            confirm(f"Rewrite the text under {method}, then lock the table for up to {seconds:g} s?", yes=yes)
            with _work(conn) as work:
                figures |= asdict(toast.recompress(work, method))
    print_result(figures, json=json)


def diet(
    *, dry_run: Switch = False, retrain: Switch = False, yes: YesFlag = False, json: JsonFlag = False
) -> int:
    """Slim the stored sheets and archive their text. Safe on a live system; run it again to resume.

    Parameters
    ----------
    dry_run
        Slim and check every row, and write nothing.
    retrain
        Train new dictionaries, and rewrite every row with them.
    """
    _tell(OUTSIDE_READERS_WARNING)
    _tell(
        f"At the end the table is locked for at most {load_settings().diet_lock_seconds:g} s, "
        f"plus 1 s for each {REWRITE_BYTES_PER_SECOND // 2**20} MB that stay in it."
    )
    confirm("Slim the stored sheets?", yes=yes or dry_run)
    with open_database() as conn, _work(conn) as work:
        result = slim_sheets(work, is_dry_run=dry_run, retrain=retrain)
        _tell_of(result.faults, result.new_keys)
        returned = Returned() if dry_run else return_all_space(work)
        sizes = read_report(conn)
    shown = ("rows", "before_bytes", "total_bytes", "archive_bytes")
    print_result(
        asdict(result) | returned._asdict() | {name: getattr(sizes, name) for name in shown}, json=json
    )
    return int(bool(result.faults))


def restore(*, accept_slim: Switch = False, yes: YesFlag = False, json: JsonFlag = False) -> int:
    """Put the original bytes back into the four text columns. Run it again to resume.

    Parameters
    ----------
    accept_slim
        Where the archive is gone, write the slim form as JSON.
    """
    if accept_slim:
        _tell(ACCEPT_SLIM_WARNING)
    confirm("Put the original text back? The table grows to its old size.", yes=yes)
    with open_database() as conn, _work(conn) as work:
        result = restore_sheets(work, accepts_slim=accept_slim)
    print_result(result, json=json)
    _tell_of(result.faults)
    return int(bool(result.faults))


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
    with open_database() as conn, _work(conn) as work:
        result = move(work, file.expanduser().absolute())
    print_result(result, json=json)


def drop_archive(*, yes: YesFlag = False, json: JsonFlag = False) -> None:
    """Delete the archive for good. The sheets are served as before."""
    _tell(moving.DROP_WARNING)
    confirm("Delete the archive for good?", yes=yes)
    with open_database() as conn, _work(conn) as work:
        returned_bytes = moving.drop_archive(work)
    print_result({"returned_bytes": returned_bytes}, json=json)


def report(*, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Sizes before and after, the share of the database, and cache hits."""
    with open_database() as conn:
        print_result(read_report(conn), json=json)
        if advice := packing_advice(conn):
            _tell(advice)


@contextmanager
def _work(conn: Connection) -> Iterator[Work]:
    def describe(progress: Progress) -> str:
        pause = f"; paused: {progress.pause_reason}" if progress.pause_reason else ""
        return f"{progress.done_rows:,} sheets{pause}"

    settings = load_settings()
    with progress_line() as show:
        yield Work(build_runner(conn, settings, lambda progress: show(describe(progress))), settings, _tell)


def _tell_of(faults: Sequence[Fault], new_keys: Sequence[str] = ()) -> None:
    for fault in faults[:SHOWN_FAULTS]:
        _tell(f"Sheet {fault.config_car_id} ({fault.source}) stays as it was: {fault.cause}.")
    if len(faults) > SHOWN_FAULTS:
        _tell("There are more; --json lists them.")
    for path in new_keys:
        _tell(f"New key {path}: decide with `tazzz configs inventory --keep` or `--leave-out`.")
