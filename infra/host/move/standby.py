"""Closing the database to writes by running it as a hot standby of nothing.

No session can override that, and the file that says so travels with the copy. So neither disk
takes a write until one of them is promoted, and until then going back loses nothing.
"""

import json
from typing import Any

from infra.host.move.site import Site
from infra.host.move.trees import flush_folder, give_like
from resources.db.queries import load_queries
from resources.errors import OperatorError

QUERIES = {name: query.as_string() for name, query in load_queries(__file__).items()}
SIGNAL_FILE = "standby.signal"


def require_movable(site: Site) -> None:
    if obstacle := site.query(QUERIES["obstacle"]):
        raise OperatorError(f"The database cannot be moved this way: {obstacle}.")
    data = site.data_folder
    for part in (data / "pg_wal", *data.glob("pg_tblspc/*")):
        if part.is_symlink():
            raise OperatorError(f"{part} is a link, so the copy would share that part of the database.")


def close_to_writes(site: Site) -> None:
    signal = site.data_folder / SIGNAL_FILE
    signal.touch(mode=0o600)
    give_like(signal, site.data_folder)
    flush_folder(site.data_folder)
    site.stop_database()
    site.start_database()
    require_read_only(site)


def require_read_only(site: Site) -> None:
    if site.query(QUERIES["is_read_only"]) != "true":
        raise OperatorError("The database did not start as a standby.")


def open_to_writes(site: Site) -> None:
    if site.query(QUERIES["is_read_only"]) == "true" and site.query(QUERIES["promote"]) != "true":
        raise OperatorError("The database is still read-only ten minutes after it was promoted.")
    (site.data_folder / SIGNAL_FILE).unlink(missing_ok=True)


def is_promoted(site: Site) -> bool:
    """False also where its disk cannot be read."""
    try:
        names = {each.name for each in site.data_folder.iterdir()}
    except OSError:
        return False
    return "PG_VERSION" in names and SIGNAL_FILE not in names


def fingerprint(site: Site) -> dict[str, Any]:
    """Which server this is, where its WAL ends, and the rows of each table."""
    return dict(json.loads(site.query(site.query(QUERIES["counting_statement"]))))
