"""`tazzz configs lz4`, `diet`, `restore` and `report`."""

from msgspec.structs import asdict

from infra.cli.common import (
    JsonFlag,
    NeedlessYes,
    Switch,
    YesFlag,
    confirm,
    open_database,
    print_result,
)
from infra.cli.configs_archive import archive, drop_archive
from infra.cli.configs_inventory import KeyPaths, inventory
from infra.cli.configs_work import SHOWN_FAULTS, diet_work, tell, tell_of
from resources.settings import load_settings
from tazzz_assets.configurations.diet import lz4 as toast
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

__all__ = [
    "SHOWN_FAULTS",
    "KeyPaths",
    "Switch",
    "archive",
    "diet",
    "drop_archive",
    "inventory",
    "lz4",
    "report",
    "restore",
]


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
        tell(ACCEPT_SLIM_WARNING)
    confirm("Put the original text back? The table grows to its old size.", yes=yes)
    with open_database() as conn, diet_work(conn) as work:
        result = restore_sheets(work, accepts_slim=accept_slim)
    print_result(result, json=json)
    tell_of(result.faults)
    return int(bool(result.faults))


def report(*, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Sizes before and after, the share of the database, and cache hits."""
    with open_database() as conn:
        print_result(read_report(conn), json=json)
        if advice := packing_advice(conn):
            tell(advice)
