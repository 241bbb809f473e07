"""Leases. Work is alive while it renews its lease, whatever its last recorded status says."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import psycopg

from resources.db.connections import Connection, connect
from resources.db.queries import fetch_rows, fetch_value, load_queries
from resources.errors import OperatorError

QUERIES = load_queries(__file__)
LEASE_SECONDS = 12.0
RENEWALS_PER_LEASE = 4


def renew_leases(conn: Connection, holders: Iterable[str], kind: str, seconds: float = LEASE_SECONDS) -> None:
    """Extends the holders' leases, as a parent may for its children. With 0 seconds it ends them."""
    conn.execute(QUERIES["renew"], {"holders": sorted(holders), "kind": kind, "seconds": seconds})


@contextmanager
def keep_renewing(renew: Callable[[], None], lease_seconds: float) -> Iterator[None]:
    """Calls `renew` from a thread, several times in each term of a lease, until the block ends."""
    stopping = threading.Event()

    def loop() -> None:
        while not stopping.wait(lease_seconds / RENEWALS_PER_LEASE):
            with suppress(OperatorError, psycopg.OperationalError):  # The database may be restarting.
                renew()

    thread = threading.Thread(target=loop, name="lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


@contextmanager
def hold_lease(url: str, holder: str, kind: str, seconds: float = LEASE_SECONDS) -> Iterator[None]:
    """Holds a lease during the block. Its last term is left to run out, to cover the holder's shutdown."""

    def renew() -> None:
        with connect(url) as conn:
            renew_leases(conn, [holder], kind, seconds)

    renew()
    with keep_renewing(renew, seconds):
        yield


def lapsed_seconds(conn: Connection) -> dict[str, float]:
    """Returns how long ago each recent holder's lease lapsed. It is negative while the lease holds."""
    return {row.holder: row.seconds for row in fetch_rows(conn, QUERIES["read_lapses"])}


def is_kind_alive(conn: Connection, kind: str) -> bool:
    return fetch_value(conn, QUERIES["find_alive"], {"kind": kind}) is not None
