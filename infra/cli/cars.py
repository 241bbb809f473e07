"""`tazzz cars`."""

from typing import Annotated

from cyclopts import Parameter, validators

from infra.cli.common import JsonFlag, Switch, open_database, print_json, print_line
from tazzz_assets.cards.verify.inspection import inspect_car
from tazzz_assets.ingest.journal import list_rejects

SHOWN_RAW_CHARS = 300
Limit = Annotated[int, Parameter(validator=validators.Number(gte=1, lte=10**9))]


def show(
    car_id: Annotated[int, Parameter(name="ID")],
    /,
    *,
    raw: Switch = False,
    json: JsonFlag = False,
) -> None:
    """A car with its source link and stored card. The output is JSON either way.

    Parameters
    ----------
    raw
        Add the source records as they came.
    """
    with open_database() as conn:
        print_json(inspect_car(conn, car_id, with_raw=raw))


def rejects(*, limit: Limit = 100, json: JsonFlag = False) -> None:
    """Rejected rows with their file, line and cause, those of the latest import first."""
    with open_database() as conn:
        total, kept = list_rejects(conn, limit)
    if json:
        print_json({"total": total, "items": kept})
        return
    for reject in kept:
        print_line(f"{reject.file}{f', line {reject.line}' if reject.line else ''}: {reject.cause}")
        if reject.raw:
            print_line(f"    {reject.raw[:SHOWN_RAW_CHARS]}")
    print_line(f"{len(kept):,} of {total:,} shown.", is_aside=True)
