"""`tazzz market refresh` and `tazzz prune`."""

from typing import Annotated

from cyclopts import Parameter

from infra.cli.common import (
    JsonFlag,
    NeedlessYes,
    Switch,
    YesFlag,
    batch_runner,
    confirm,
    open_database,
    print_result,
    progress_line,
)
from resources.settings import load_settings
from tazzz_assets.audience.market.refresh import refresh_market
from tazzz_assets.operations.monitoring.old_data import count_old_data, cutoff_of, kinds_named, prune_old_data


def refresh(*, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Recompute the showcase, the popular cars and the market prices."""
    with open_database() as conn, progress_line() as show:
        show("Ranking cars and computing market prices")
        row_counts = refresh_market(conn)
    print_result(row_counts, json=json)


def prune(
    *kinds: Annotated[str, Parameter(name="KIND")],
    older_than: int,
    dry_run: Switch = False,
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> None:
    """Delete old posts, rejected rows, imported inbox files, and sold or removed cars, for good.

    Parameters
    ----------
    kinds
        Any of posts, rejects, cars, and inbox or its done, failed and skipped; without any, all. Cars go
        with their photos, source records and history; a visitor's favourite or own listing stays.
    older_than
        The age in days.
    dry_run
        Count what would go, and delete nothing.
    """
    settings, chosen, before = load_settings(), kinds_named(kinds), cutoff_of(older_than)
    with open_database() as conn:
        if dry_run or not yes:
            counts = count_old_data(conn, settings, chosen, before)
            if dry_run or not any(counts.values()):
                print_result(counts | {"dry_run": dry_run}, json=json)
                return
            listed = ", ".join(
                f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items() if count
            )
            confirm(f"From before {before:%Y-%m-%d %H:%M} UTC: {listed}. Delete them for good?", yes=False)
        with batch_runner(conn, "rows") as runner:
            counts = prune_old_data(runner, settings, chosen, before)
    print_result(counts | {"dry_run": False}, json=json)
