"""The description of an enricher: a writer that fills some columns of the cars that need them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from resources.db.batches import MAX_BATCH_ROWS
from resources.db.connections import Connection
from resources.settings import Settings
from tazzz_assets.listings.model import Car

# Changes the cars in place, outside any transaction. Returns the ids of those to try again later, if any.
# It assigns new values and never edits a list or a report, and raises OperatorError for an outage.
Enrich = Callable[[Sequence[Car]], Collection[int] | None]


@dataclass(frozen=True, kw_only=True)
class Enricher:
    name: str
    description: str
    columns: tuple[str, ...]  # All that it may write.
    # Raised when the enricher's results change. Dagster shows it as the asset's code version.
    version: int = 1
    # An SQL condition on `parsed_cars`. A car that meets it is queued when it changes, and by a sweep.
    needed_where: str
    # An SQL condition for the cars that it has served, which only a sweep brings back.
    revisited_where: str = "false"
    # SQL over `parsed_cars`. When this changes, a postponed car stops waiting.
    sources: str = "rev"
    # Called once a run, to load what the work needs.
    start: Callable[[Connection, Settings], Enrich]
    # Describes its inputs besides the car. When the text changes, a sweep queues every car that needs it.
    inputs: Callable[[Connection, Settings], str] = lambda conn, settings: ""
    is_enabled: Callable[[Settings], bool] = lambda settings: True
    enabled_by: str = "its setting"  # The setting that turns it on, for messages.
    # Saving runs the same function, so a car that was just saved need not be queued.
    runs_on_save: bool = False
    # It waits for another server, so it runs apart and holds no other enricher up.
    is_slow: bool = False
    batch_rows: int = MAX_BATCH_ROWS
    # The assets that it reads besides the cars.
    upstream_assets: tuple[str, ...] = ()
