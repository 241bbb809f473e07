"""Keeps connections to Dagster's storage open, in the processes that use it every second.

Outside its UI, Dagster connects anew for each statement: an idle daemon and code server would log in
fifteen times a second. A process that forks must not do this.
"""

from collections.abc import Callable
from functools import cache, partial

from dagster_postgres.event_log import event_log
from dagster_postgres.run_storage import run_storage
from dagster_postgres.schedule_storage import schedule_storage
from dagster_postgres.utils import create_pg_engine
from sqlalchemy import Engine, create_engine


def keep_storage_connections(kept: int) -> None:
    """The three storages of every instance share one pool. Beyond `kept`, connections last as before."""

    @cache
    def shared_engine(url: str) -> Engine:
        return create_engine(
            url, isolation_level="AUTOCOMMIT", pool_size=kept, max_overflow=-1, pool_pre_ping=True
        )

    _create_engines_with(lambda url, *_, **__: shared_engine(url))


def check_storage_connections() -> None:
    """The UI's own pools try a kept connection before each use, since Postgres may have restarted."""
    _create_engines_with(partial(create_pg_engine, pool_pre_ping=True))


def _create_engines_with(create: Callable[..., Engine]) -> None:
    for module in (event_log, run_storage, schedule_storage):
        vars(module)["create_pg_engine"] = create
