"""Proof of life. Work is alive while it renews its lease, whatever its last recorded status says."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import psycopg

from resources.db.connections import Connection, connect
from resources.db.queries import load_queries
from resources.errors import OperatorError

QUERIES = load_queries(__file__)
LEASE_SECONDS = 12.0
RENEWALS_PER_LEASE = 4


def renew_leases(conn: Connection, holders: Iterable[str], kind: str, seconds: float = LEASE_SECONDS) -> None:
    """Also for a parent that sees its children live. With 0 seconds it declares them dead."""
    conn.execute(QUERIES["renew"], {"holders": sorted(holders), "kind": kind, "seconds": seconds})


@contextmanager
def hold_lease(url: str, holder: str, kind: str, seconds: float = LEASE_SECONDS) -> Iterator[None]:
    """Renews from a thread. The last term is left to run out, which covers the holder's winding up."""
    stopping = threading.Event()

    def renew() -> None:
        with connect(url) as conn:
            renew_leases(conn, [holder], kind, seconds)

    def keep_renewing() -> None:
        while not stopping.wait(seconds / RENEWALS_PER_LEASE):
            with suppress(OperatorError, psycopg.OperationalError):  # The database may be restarting.
                renew()

    renew()
    thread = threading.Thread(target=keep_renewing, name="lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def lapsed_seconds(conn: Connection) -> dict[str, float]:
    """Returns how long ago each recent holder's lease lapsed. It is negative while the lease holds."""
    return dict(conn.execute(QUERIES["read_lapses"]).fetchall())


def is_kind_alive(conn: Connection, kind: str) -> bool:
    return conn.execute(QUERIES["find_alive"], {"kind": kind}).fetchone() is not None
