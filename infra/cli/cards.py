"""`tazzz status` and `tazzz cards`."""

import math
from typing import Annotated

from cyclopts import Parameter

from infra.cli.common import JsonFlag, batch_runner, open_database, print_result
from tazzz_assets.cards.drain import drain_outbox
from tazzz_assets.cards.health import read_health
from tazzz_assets.cards.reconcile import rebuild_cards, verify_cards

# Cards are derived, so nothing is lost by rewriting them and no question is asked.
NeedlessYes = Annotated[bool, Parameter(name="--yes", negative=(), show=False)]


def status(*, json: JsonFlag = False) -> None:
    """Health at a glance: cars, cards, and what waits in the outbox."""
    with open_database() as conn:
        print_result(read_health(conn), json=json)


def rebuild(*, yes: NeedlessYes = False, json: JsonFlag = False) -> int:
    """Drain the outbox, then backfill. Safe on a live system; resumes where it was interrupted."""
    with open_database() as conn, batch_runner(conn) as runner:
        drained = drain_outbox(conn, max_seconds=math.inf)
        result = rebuild_cards(runner)
    counts = {"checked": result.checked, "rebuilt": drained["built"] + result.repaired}
    print_result(counts | {"unbuildable": result.unbuildable}, json=json)
    return int(result.unbuildable > 0)


def verify(*, yes: NeedlessYes = False, json: JsonFlag = False) -> int:
    """Compare every stored card with a fresh build, and repair those that differ."""
    with open_database() as conn, batch_runner(conn) as runner:
        result = verify_cards(runner)
    print_result(result, json=json)
    return int(result.has_faults)
