"""`tazzz configs`: importing spec sheets, the diet and its archive."""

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
    Switch,
    YesFlag,
    batch_runner,
    confirm,
    open_database,
    print_line,
    print_result,
    progress_line,
)
from resources.db.connections import Connection
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.configurations.diet import archive as diet_archive
from tazzz_assets.configurations.diet import lz4 as toast
from tazzz_assets.configurations.diet.context import DietContext, SheetFault
from tazzz_assets.configurations.diet.report import read_report, take_inventory
from tazzz_assets.configurations.diet.restore import ACCEPT_SLIM_WARNING, restore_sheets
from tazzz_assets.configurations.diet.slim import OUTSIDE_READERS_WARNING, return_all_space, slim_sheets
from tazzz_assets.configurations.diet.space import (
    REWRITE_BYTES_PER_SECOND,
    ReturnedSpace,
    live_bytes,
    lock_limit_seconds,
)
from tazzz_assets.configurations.diet.training import packing_advice
from tazzz_assets.configurations.importer import import_sheet_files
from tazzz_assets.configurations.storage.keys import decide_key
from tazzz_assets.ingest.files import find_files

Legacy = Annotated[bool, Parameter(negative=(), help="Store the old form: four text columns.")]

SHOWN_FAULTS = 20

tell = partial(print_line, is_aside=True)

KeyPaths = Annotated[Sequence[str], Parameter(negative=(), show_default=False)]


def import_sheets(
    *paths: Annotated[Path, Parameter(name="PATH")],
    legacy: Legacy = False,
    yes: NeedlessYes = False,
    json: JsonFlag = False,
) -> int:
    """Load DongCheDi's and Autohome's spec sheets, and give cars their exact power and displacement."""
    if not paths:
        raise UsageError("Name at least one file or folder.")
    settings, files = load_settings(), find_files(paths)
    with open_database() as conn, progress_line() as show:
        runner = build_runner(conn, settings, lambda progress: None)
        report = import_sheet_files(runner, settings, files, legacy=legacy, show=show)
        advice = packing_advice(conn)
    for verdict, notes in (("Rejected", report.first_rejects), ("Stored as text", report.first_left_as_text)):
        for note in notes:
            print_line(f"{verdict}: {note.file}: {note.cause}", is_aside=True)
    if report.new_keys:
        print_line(f"Keys never seen before: {', '.join(report.new_keys)}", is_aside=True)
    if advice:
        print_line(advice, is_aside=True)
    print_result(report, json=json)
    return int(report.rejected > 0)


@contextmanager
def diet_work(conn: Connection) -> Iterator[DietContext]:
    with batch_runner(conn, "sheets") as runner:
        yield DietContext(runner, load_settings(), tell)


def tell_of(faults: Sequence[SheetFault], new_keys: Sequence[str] = ()) -> None:
    for fault in faults[:SHOWN_FAULTS]:
        tell(f"Sheet {fault.config_car_id} ({fault.source}) stays as it was: {fault.cause}.")
    if len(faults) > SHOWN_FAULTS:
        tell("There are more; --json lists them.")
    for path in new_keys:
        tell(f"New key {path}: decide with `tazzz configs inventory --keep` or `--leave-out`.")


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
    with open_database() as conn, diet_work(conn) as work:
        with conn.transaction():
            for paths, is_kept in ((keep, True), (leave_out, False)):
                for path in paths:
                    decide_key(conn, path, is_kept=is_kept)
        found = take_inventory(work, sample)
    print_result(found, json=json)
    for key in () if json else found.keys:
        use = ", ".join(key.consumers) or ("kept by the operator" if key.is_kept else "nobody")
        print_line(f"{key.share_pct:6.2f}%  {key.bytes:>15,}  {key.path:<50}  {use}{'  NEW' * key.is_new}")
    tell_of(found.faults, found.new_keys)
    if keep or leave_out:
        tell("New sheets follow the whitelist at once; `tazzz configs diet` applies it to the stored ones.")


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
    move = diet_archive.move_archive_out if direction == "out" else diet_archive.move_archive_in
    with open_database() as conn, diet_work(conn) as work:
        result = move(work, file.expanduser().absolute())
    print_result(result, json=json)


def drop_archive(*, yes: YesFlag = False, json: JsonFlag = False) -> None:
    """Delete the archive of original text for good.

    The sheets are served as before.
    """
    tell(diet_archive.DROP_WARNING)
    confirm("Delete the archive for good?", yes=yes)
    with open_database() as conn, diet_work(conn) as work:
        returned_bytes = diet_archive.drop_archive(work)
    print_result({"returned_bytes": returned_bytes}, json=json)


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
            tell(
                f"A copy of {estimate.sampled_rows} rows takes {estimate.sample_pglz_bytes:,} bytes under "
                f"pglz and {estimate.sample_lz4_bytes:,} under lz4."
            )
            confirm(f"Rewrite the text under {method}, then lock the table for up to {seconds:g} s?", yes=yes)
            with diet_work(conn) as work:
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
    tell(OUTSIDE_READERS_WARNING)
    tell(
        f"At the end the table is locked for at most {load_settings().diet_lock_seconds:g} s, "
        f"plus 1 s for each {REWRITE_BYTES_PER_SECOND // 2**20} MB that stay in it."
    )
    confirm("Slim the stored sheets?", yes=yes or dry_run)
    with open_database() as conn, diet_work(conn) as work:
        result = slim_sheets(work, is_dry_run=dry_run, retrain=retrain)
        tell_of(result.faults, result.new_keys)
        returned = ReturnedSpace() if dry_run else return_all_space(work)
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
        tell(ACCEPT_SLIM_WARNING)
    confirm("Put the original text back? The table grows to its old size.", yes=yes)
    with open_database() as conn, diet_work(conn) as work:
        result = restore_sheets(work, accepts_slim=accept_slim)
    print_result(result, json=json)
    tell_of(result.faults)
    return int(bool(result.faults))


def report(*, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Show the sheets' sizes before and after, their share of the database, and cache hits."""
    with open_database() as conn:
        print_result(read_report(conn), json=json)
        if advice := packing_advice(conn):
            tell(advice)
