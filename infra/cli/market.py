"""`tazzz market refresh`."""

from infra.cli.common import JsonFlag, NeedlessYes, open_database, print_result, progress_line
from tazzz_assets.audience.market.refresh import refresh_market


def refresh(*, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Recompute the showcase, the popular cars and the market prices, and print the rows of each."""
    with open_database() as conn, progress_line() as show:
        show("Ranking cars and computing market prices")
        row_counts = refresh_market(conn)
    print_result(row_counts, json=json)
