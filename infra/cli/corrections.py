"""`tazzz cars edit`."""

from typing import Annotated

from cyclopts import Parameter

from infra.cli.common import JsonFlag, NeedlessYes, open_database, print_json, print_line
from resources.db.batches import commit_batch
from resources.errors import UsageError
from tazzz_assets.cards.store.drain import drain_outbox
from tazzz_assets.ingest.corrections import correct_car

# Enough to store the card where no daemon runs, without taking on a long queue.
DRAIN_SECONDS = 2


def edit(
    car_id: Annotated[int, Parameter(name="ID")],
    /,
    *assignments: Annotated[str, Parameter(name="COLUMN=VALUE")],
    reset: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    yes: NeedlessYes = False,
    json: JsonFlag = False,
) -> None:
    """Correct a car, as in: tazzz cars edit 7 mileage_km=152000 city=Пусан. It survives later imports.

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
