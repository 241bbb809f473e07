"""The flag of the commands that can use several cores."""

from typing import Annotated

from cyclopts import Parameter, validators

from resources.workers import MAX_WORKERS

WorkersFlag = Annotated[
    int | None,
    Parameter(
        name="--workers",
        validator=validators.Number(gte=1, lte=MAX_WORKERS),
        help="Processes to work in. By default one a core, less one core while a server is running.",
    ),
]
