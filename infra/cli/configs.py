"""`tazzz configs`: importing spec sheets, the diet and its archive."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from msgspec.structs import asdict

from infra.cli.common import (
    EncodingFlag,
    JsonFlag,
    NeedlessYes,
    Switch,
    YesFlag,
    batch_runner,
    between,
    confirm,
    open_database,
    print_aside,
    print_line,
    print_result,
    progress_line,
)
from infra.database import build_runner
from resources.db.connections import Connection
from resources.errors import UsageError
from resources.files.discovery import find_files
from resources.files.disk import MB
from resources.settings import load_settings
from tazzz_assets.configurations.diet import archive as diet_archive
from tazzz_assets.configurations.diet import lz4 as diet_lz4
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

Legacy = Annotated[bool, Parameter(negative=(), help="Store the old form: four text columns.")]
KeyPaths = Annotated[Sequence[str], Parameter(negative=(), show_default=False)]
SHOWN_FAULTS = 20


def import_sheets(
    *paths: Annotated[Path, Parameter(name="PATH", help="Files or folders of spec sheets.")],
    legacy: Legacy = False,
    encoding: EncodingFlag = None,
    yes: NeedlessYes = False,
    json: JsonFlag = False,
) -> int:
    """Load DongCheDi's and Autohome's spec sheets, and give cars their exact power and displacement."""
    if not paths:
        raise UsageError("Name at least one file or folder.")
    settings, files = load_settings(), find_files(paths)
    with open_database() as conn, progress_line() as show:
        runner = build_runner(conn, settings, lambda progress: None)
        report = import_sheet_files(runner, settings, files, legacy=legacy, encoding=encoding, show=show)
        advice = packing_advice(conn)
    for heading, notes in (("Rejected", report.first_rejects), ("Stored as text", report.first_left_as_text)):
        for note in notes:
            print_aside(f"{heading}: {note}")
    if report.new_keys:
        print_aside(f"Keys never seen before: {', '.join(report.new_keys)}")
    if advice:
        print_aside(advice)
    print_result(report, json=json)
    return int(report.rejected > 0)


@contextmanager
def _diet_context(conn: Connection) -> Iterator[DietContext]:
    with batch_runner(conn, "sheets") as runner:
        yield DietContext(runner, load_settings(), print_aside)


def _print_faults(faults: Sequence[SheetFault], new_keys: Sequence[str] = ()) -> None:
    for fault in faults[:SHOWN_FAULTS]:
        print_aside(f"Sheet {fault.config_car_id} ({fault.source}) stays as it was: {fault.cause}.")
    if len(faults) > SHOWN_FAULTS:
        print_aside("There are more; --json lists them.")
    for path in new_keys:
        print_aside(f"New key {path}: decide with `tazzz configs inventory --keep` or `--leave-out`.")


def inventory(
    *,
    keep: KeyPaths = (),
    leave_out: KeyPaths = (),
    sample: Annotated[int | None, between(1, 10**9)] = None,
    json: JsonFlag = False,
) -> None:
    """List each key's share of the sheets' bytes, who reads it, and the new keys.

    Parameters
    ----------
    keep
        Add a key to the whitelist, such as properties.wiki_info.abstract.
    leave_out
        Take an added key off the whitelist, or accept that a new one is only archived.
    sample
        Read this many rows, not all.
    """
    with open_database() as conn, _diet_context(conn) as context:
        with conn.transaction():
            for paths, is_kept in ((keep, True), (leave_out, False)):
                for path in paths:
                    decide_key(conn, path, is_kept=is_kept)
        found = take_inventory(context, sample)
    print_result(found, json=json)
    for key in () if json else found.keys:
        use = ", ".join(key.consumers) or ("kept by the operator" if key.is_kept else "nobody")
        print_line(f"{key.share_pct:6.2f}%  {key.bytes:>15,}  {key.path:<50}  {use}{'  NEW' * key.is_new}")
    _print_faults(found.faults, found.new_keys)
    if keep or leave_out:
        print_aside(
            "New sheets follow the whitelist at once; `tazzz configs diet` applies it to the stored ones."
        )


def archive(
    direction: Literal["out", "in"], file: Path, /, *, yes: YesFlag = False, json: JsonFlag = False
) -> None:
    """Move the archive of original text out to a verified file, or back in.

    Parameters
    ----------
    direction
        `out` deletes from the database what it has read back from the file; `in` keeps the file.
    file
        The archive's file. It is never overwritten.
    """
    if direction == "out":
        confirm("The file will be the only copy of the sheets' original text. Move the archive out?", yes=yes)
    move = diet_archive.move_archive_out if direction == "out" else diet_archive.move_archive_in
    with open_database() as conn, _diet_context(conn) as context:
        result = move(context, file.expanduser().absolute())
    print_result(result, json=json)


def drop_archive(*, yes: YesFlag = False, json: JsonFlag = False) -> None:
    """Delete the archive of original text for good.

    The sheets are served as before.
    """
    print_aside(diet_archive.DROP_WARNING)
    confirm("Delete the archive for good?", yes=yes)
    with open_database() as conn, _diet_context(conn) as context:
        returned_bytes = diet_archive.drop_archive(context)
    print_result({"returned_bytes": returned_bytes}, json=json)


def lz4(
    *, undo: Switch = False, dry_run: Switch = False, yes: YesFlag = False, json: JsonFlag = False
) -> None:
    """Recompress the text columns with lz4.

    Programs that read them see no change.

    Parameters
    ----------
    undo
        Go back to pglz.
    dry_run
        Only estimate, on a copy of 100 rows.
    """
    with open_database() as conn:
        if not diet_lz4.has_lz4(conn):
            print_result({"skipped": diet_lz4.NO_LZ4}, json=json)
            return
        figures = asdict(estimate := diet_lz4.estimate_lz4(conn))
        if not dry_run:
            method: diet_lz4.Method = "pglz" if undo else "lz4"
            seconds = lock_limit_seconds(load_settings(), live_bytes(conn, "car_configurations"))
            print_aside(
                f"A copy of {estimate.sampled_rows} rows takes {estimate.sample_pglz_bytes:,} bytes under "
                f"pglz and {estimate.sample_lz4_bytes:,} under lz4."
            )
            confirm(f"Rewrite the text under {method}, then lock the table for up to {seconds:g} s?", yes=yes)
            with _diet_context(conn) as context:
                figures |= asdict(diet_lz4.recompress(context, method))
    print_result(figures, json=json)


def diet(
    *, dry_run: Switch = False, retrain: Switch = False, yes: YesFlag = False, json: JsonFlag = False
) -> int:
    """Slim the stored sheets and archive their text.

    It is safe on a live system; run it again to resume.

    Parameters
    ----------
    dry_run
        Slim and check every row, and write nothing.
    retrain
        Train new dictionaries, and rewrite every row with them.
    """
    print_aside(OUTSIDE_READERS_WARNING)
    print_aside(
        f"At the end the table is locked for at most {load_settings().diet_lock_seconds:g} s, "
        f"plus 1 s for each {REWRITE_BYTES_PER_SECOND // MB} MB that stay in it."
    )
    confirm("Slim the stored sheets?", yes=yes or dry_run)
    with open_database() as conn, _diet_context(conn) as context:
        result = slim_sheets(context, is_dry_run=dry_run, retrain=retrain)
        _print_faults(result.faults, result.new_keys)
        returned = ReturnedSpace() if dry_run else return_all_space(context)
        sizes = read_report(conn)
    shown = ("rows", "before_bytes", "total_bytes", "archive_bytes")
    print_result(
        asdict(result) | returned._asdict() | {name: getattr(sizes, name) for name in shown}, json=json
    )
    return int(bool(result.faults))


def restore(*, accept_slim: Switch = False, yes: YesFlag = False, json: JsonFlag = False) -> int:
    """Put the original bytes back into the four text columns.

    Run it again to resume.

    Parameters
    ----------
    accept_slim
        Where the archive is gone, write the slim form as JSON.
    """
    if accept_slim:
        print_aside(ACCEPT_SLIM_WARNING)
    confirm("Put the original text back? The table grows to its old size.", yes=yes)
    with open_database() as conn, _diet_context(conn) as context:
        result = restore_sheets(context, accepts_slim=accept_slim)
    print_result(result, json=json)
    _print_faults(result.faults)
    return int(bool(result.faults))


def report(*, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Show the sheets' sizes before and after, their share of the database, and cache hits."""
    with open_database() as conn:
        print_result(read_report(conn), json=json)
        if advice := packing_advice(conn):
            print_aside(advice)
