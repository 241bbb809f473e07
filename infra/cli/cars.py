"""`tazzz cars`."""

from typing import Annotated

from cyclopts import Parameter

from infra.cli.common import (
    CarId,
    JsonFlag,
    Limit,
    NeedlessYes,
    Switch,
    YesFlag,
    batch_runner,
    confirm,
    open_database,
    print_aside,
    print_json,
    print_line,
    print_result,
)
from resources.db.batches import commit_batch
from resources.errors import UsageError
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.cards.verify.health import inspect_car
from tazzz_assets.ingest.importing.options import check_platform
from tazzz_assets.ingest.journal import list_rejects
from tazzz_assets.ingest.reparse import reparse_cars
from tazzz_assets.ingest.saving.corrections import correct_car

SHOWN_RAW_CHARS = 300
# This is enough to store the card where no daemon runs, without taking on a long queue.
DRAIN_SECONDS = 2


def show(car_id: CarId, /, *, raw: Switch = False, json: JsonFlag = False) -> None:
    """Show a car with its source link and stored card, always as JSON.

    Parameters
    ----------
    raw
        Add the source records as they came.
    """
    with open_database() as conn:
        print_json(inspect_car(conn, car_id, with_raw=raw))


def rejects(*, limit: Limit = 100, json: JsonFlag = False) -> None:
    """List rejected rows with their file, line and cause, latest import first."""
    with open_database() as conn:
        total, kept = list_rejects(conn, limit)
    if json:
        print_json({"total": total, "items": kept})
        return
    for reject in kept:
        print_line(f"{reject.file}{f', line {reject.line}' if reject.line else ''}: {reject.cause}")
        if reject.raw:
            print_line(f"    {reject.raw[:SHOWN_RAW_CHARS]}")
    print_aside(f"{len(kept):,} of {total:,} shown.")


def edit(
    car_id: CarId,
    /,
    *assignments: Annotated[str, Parameter(name="COLUMN=VALUE")],
    reset: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    yes: NeedlessYes = False,
    json: JsonFlag = False,
) -> None:
    """Correct a car; the correction survives later imports.

    For example: tazzz cars edit 7 mileage_km=152000 city=Пусан

    Parameters
    ----------
    assignments
        Columns of parsed_cars; an empty value is null. Without any, the corrections are listed.
    reset
        A column whose correction to undo. May be repeated.
    """
    if malformed := [each for each in assignments if "=" not in each]:
        raise UsageError(f"Write {malformed[0]!r} as COLUMN=VALUE.")
    typed = {column.strip(): text for column, _, text in (each.partition("=") for each in assignments)}
    with open_database() as conn:
        corrections = commit_batch(conn, lambda: correct_car(conn, car_id, typed, reset))
        drain_outbox(conn, max_seconds=DRAIN_SECONDS)
    if json:
        print_json({"id": car_id, "corrections": corrections})
        return
    for column, correction in corrections.items():
        print_line(f"{column} = {correction.value} (was {correction.was})")
    if not corrections:
        print_line(f"Car {car_id} has no corrections.")


def reparse(
    *car_ids: CarId, platform: str | None = None, yes: YesFlag = False, json: JsonFlag = False
) -> int:
    """Parse the stored source records of some cars, or of all, with today's adapters.

    Parameters
    ----------
    platform
        Only this platform's cars.
    """
    check_platform(platform)
    if not car_ids:
        confirm(f"Read the records of every car{f' of {platform}' if platform else ''} again?", yes=yes)
    with open_database() as conn, batch_runner(conn) as runner:
        report = reparse_cars(runner, car_ids, platform)
    for note in report.first_rejects:
        print_aside(f"Rejected {note}")
    print_result(report, json=json)
    return int(report.rejected > 0)
