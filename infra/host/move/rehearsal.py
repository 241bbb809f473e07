"""Copying while the system runs, and predicting how long writes would stop."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import Struct

from infra.host.move import standby, target
from infra.host.move.copying import Copier
from infra.host.move.journal import taking_turn
from infra.host.move.plan import Plan
from infra.host.move.site import Site
from infra.host.move.trees import make_side_folder, side_folder
from tazzz_assets.operations.backups.dumps import Show

# For what a rehearsal cannot time: two restarts of Postgres and one of the API.
RESTARTS_SECONDS = 8
PATIENCE_SECONDS = 10


class Rehearsal(Struct):
    first_copy_seconds: float
    catch_up_seconds: float
    predicted_write_stop_seconds: float


@contextmanager
def prepared_copier(plan: Plan) -> Iterator[Copier]:
    with taking_turn(make_side_folder(plan.trees[0].source), PATIENCE_SECONDS):
        target.create(plan.target, plan.trees)
        with taking_turn(plan.target, PATIENCE_SECONDS) as lock:
            # Again, since the question may have stood unanswered for long.
            target.require_usable(plan.target, plan.trees)
            target.require_reachable(plan.target, plan.trees[0].source)
            try:
                for tree in plan.trees:
                    tree.try_switching()
                yield Copier(plan.rsync, plan.target, plan.trees, lock)
            finally:
                for tree in plan.trees:
                    with suppress(OSError):  # It holds the old files, or the journal.
                        side_folder(tree.source).rmdir()


def rehearse(site: Site, copier: Copier, show: Show) -> Rehearsal:
    show("Copying while the system runs")
    site.query("CHECKPOINT")
    first_copy_seconds = copier.copy()
    show("Timing a catch-up pass")
    # The files that a checkpoint writes are the ones that a real stop would have to copy.
    site.query("CHECKPOINT")
    catch_up_seconds = copier.copy()
    started = time.monotonic()
    standby.fingerprint(site)
    predicted_seconds = catch_up_seconds + 2 * (time.monotonic() - started) + RESTARTS_SECONDS
    return Rehearsal(round(first_copy_seconds, 1), round(catch_up_seconds, 1), round(predicted_seconds, 1))
