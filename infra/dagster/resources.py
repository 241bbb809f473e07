"""The resources that ops, assets, sensors and schedules ask for by the aliases in `resources.dagster`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock

import dagster as dg
import psycopg
from pydantic import Field

from infra.database import build_runner, prepare_connected, prepare_database
from resources.dagster import lease_kind
from resources.db.batches import BatchRunner, Progress
from resources.db.connections import Connection, connect, database_url
from resources.db.leases import hold_lease
from resources.settings import Settings, load_settings

# A line for each batch would swell the event log.
LOGGED_EVERY_ROWS = 5000


class SettingsResource(dg.ConfigurableResource[Settings]):
    """The product's settings, from the environment and `.env`. They hold secrets, so the UI shows none."""

    def create_resource(self, context: dg.InitResourceContext) -> Settings:
        return load_settings()


class DatabaseResource(dg.ConfigurableResource[Connection]):
    """A connection to the product's Postgres. A run renews its lease for as long as it holds one."""

    settings: dg.ResourceDependency[Settings]
    keeps_tick_connection: bool = Field(
        default=True, description="Whether sensors and schedules reuse one connection between their ticks."
    )

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Connection]:
        if run := context.run:
            url = prepare_database(self.settings)
            with hold_lease(url, run.run_id, lease_kind(run)), connect(url) as conn:
                yield conn
        else:
            open_connection = _TICK_CONNECTION.borrowed if self.keeps_tick_connection else connect
            with open_connection(database_url(self.settings)) as conn:
                prepare_connected(conn, self.settings)
                yield conn


class RunnerResource(dg.ConfigurableResource[BatchRunner]):
    """The batch runner, on a connection of its own and throttled by the settings."""

    settings: dg.ResourceDependency[Settings]
    database: dg.ResourceDependency[Connection]

    def create_resource(self, context: dg.InitResourceContext) -> BatchRunner:
        log, last = dg.get_dagster_logger(), Progress(0)

        def log_progress(progress: Progress) -> None:
            nonlocal last
            if progress.pause_reason and not last.pause_reason:
                log.info(f"Paused after {progress.done_rows:,} rows: {progress.pause_reason}.")
            elif progress.done_rows // LOGGED_EVERY_ROWS > last.done_rows // LOGGED_EVERY_ROWS:
                log.info(f"{progress.done_rows:,} rows done.")
            last = progress

        return build_runner(self.database, self.settings, log_progress)


class SpareConnection:
    """A connection that passes from one tick to the next, since a new one costs more than a tick's queries.

    Unlike a pool it has no thread and never waits, so a tick fails or recovers as the database does.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._spare: tuple[str, Connection] | None = None

    @contextmanager
    def borrowed(self, url: str) -> Iterator[Connection]:
        """Yields a connection in autocommit mode, without the last borrower's locks or settings."""
        conn = self._take(url) or connect(url)
        conn.prepare_threshold = None
        try:
            yield conn
        finally:
            if _executes(conn, "DISCARD ALL") and (other := self._swap((url, conn))):
                other[1].close()

    def close(self) -> None:
        if spare := self._swap(None):
            spare[1].close()

    def _take(self, url: str) -> Connection | None:
        if spare := self._swap(None):
            if spare[0] == url and _executes(spare[1], ""):
                return spare[1]
            spare[1].close()
        return None

    def _swap(self, spare: tuple[str, Connection] | None) -> tuple[str, Connection] | None:
        with self._lock:
            self._spare, spare = spare, self._spare
        return spare


def _executes(conn: Connection, statement: str) -> bool:
    """Returns whether the statement succeeded, and closes the connection if it did not."""
    with suppress(psycopg.Error):
        conn.execute(statement)
        return True
    conn.close()
    return False


_TICK_CONNECTION = SpareConnection()
