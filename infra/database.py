"""Starts and migrates the database for commands and Dagster, and builds the product's batch runner."""

from collections.abc import Callable
from pathlib import Path

from resources.db.batches import BatchRunner, Progress, Throttle
from resources.db.connections import Connection, connect, database_url
from resources.db.migrations import migrate
from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.cards.store.outbox import drain_is_behind
from tazzz_assets.cards.store.projections import activate_builder, activate_first_builder
from tazzz_assets.money.rates import adopt_first_market_costs
from tazzz_assets.operations.analysts.role import refresh_grants
from tazzz_assets.operations.backups.restore import unfinished_restore

MIGRATIONS = Path(__file__).with_name("migrations")


def migrate_database(conn: Connection) -> list[str]:
    if unfinished_restore(conn):
        raise OperatorError("A restore into this database has not finished; run `tazzz db restore` again.")
    applied = migrate(conn, MIGRATIONS)
    activate_first_builder(conn)
    return applied


def prepare_database(settings: Settings) -> str:
    """Starts the embedded database if need be, migrates it, and returns its URL."""
    url = database_url(settings)
    with connect(url) as conn:
        prepare_connected(conn, settings)
    return url


def prepare_connected(conn: Connection, settings: Settings) -> None:
    if is_standby(conn):
        raise OperatorError(
            "The database is read-only, as during `tazzz host move`. Wait for that, or if it was "
            "interrupted, run it again."
        )
    migrate_database(conn)
    adopt_first_market_costs(conn, settings)


def is_standby(conn: Connection) -> bool:
    return conn.info.parameter_status("in_hot_standby") == "on"


def activate_release(conn: Connection) -> None:
    """Makes this release's card builder the active one, and lets analysts read its new tables."""
    activate_builder(conn)
    refresh_grants(conn)


def build_runner(
    conn: Connection, settings: Settings, on_progress: Callable[[Progress], None]
) -> BatchRunner:
    throttle = Throttle(settings.batch_rows_per_second, settings.batch_max_load_per_core)
    return BatchRunner(conn, throttle, on_progress, yield_to=drain_is_behind)
