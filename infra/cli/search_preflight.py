"""`tazzz search preflight`."""

from typing import Annotated

from cyclopts import Parameter, validators

from infra.cli.common import JsonFlag, open_database, print_json, print_line, progress_line
from infra.preflight.machine import check_this_machine
from resources.settings import load_settings
from tazzz_assets.search.preflight import MAX_SEARCHES

Searches = Annotated[int, Parameter(name="N", validator=validators.Number(gte=1, lte=MAX_SEARCHES))]


def preflight(searches: Searches, /, *, json: JsonFlag = False) -> int:
    """Say whether the proxy pool, the memory and the database's connections can carry N searches at once."""
    settings = load_settings()
    with open_database() as conn, progress_line() as show:
        show("Checking")
        verdict = check_this_machine(conn, settings, searches)
    if json:
        print_json(verdict)
    else:
        for check in verdict.checks:
            print_line(f"{check.name:<12} {'ok' if check.is_ok else 'SHORT':<6} {check.detail}")
        for note in verdict.notes:
            print_line(note)
        print_line(f"This machine {'can' if verdict.is_ok else 'cannot'} carry {searches:,} at once.")
    return int(not verdict.is_ok)
