"""Closes the database to writes by running it as a hot standby with no primary.

No session can override that, and the file that says so travels with the copy. So neither disk
takes a write until one of them is promoted, and until then going back loses nothing.
"""

import json
from typing import Any

from infra.host.files import copy_owner, flush
from infra.host.move.systems import MovableSystem
from resources.db.queries import load_queries
from resources.errors import OperatorError

QUERIES = {name: query.as_string() for name, query in load_queries(__file__).items()}
SIGNAL_FILE = "standby.signal"


def require_movable(system: MovableSystem) -> None:
    if obstacle := system.query(QUERIES["obstacle"]):
        raise OperatorError(f"The database cannot be moved this way: {obstacle}.")
    data = system.data_folder
    for part in (data / "pg_wal", *data.glob("pg_tblspc/*")):
        if part.is_symlink():
            raise OperatorError(f"{part} is a link, so the copy would share that part of the database.")


def close_to_writes(system: MovableSystem) -> None:
    signal = system.data_folder / SIGNAL_FILE
    signal.touch(mode=0o600)
    copy_owner(signal, system.data_folder)
    flush(system.data_folder)
    system.stop_database()
    system.start_database()
    require_read_only(system)


def require_read_only(system: MovableSystem) -> None:
    if system.query(QUERIES["is_read_only"]) != "true":
        raise OperatorError("The database did not start as a standby.")


def open_to_writes(system: MovableSystem) -> None:
    if system.query(QUERIES["is_read_only"]) == "true" and system.query(QUERIES["promote"]) != "true":
        raise OperatorError("The database is still read-only ten minutes after it was promoted.")
    (system.data_folder / SIGNAL_FILE).unlink(missing_ok=True)


def is_promoted(system: MovableSystem) -> bool:
    """Returns whether the data folder is no longer a standby's. An unreadable one counts as a standby."""
    try:
        names = {each.name for each in system.data_folder.iterdir()}
    except OSError:
        return False
    return "PG_VERSION" in names and SIGNAL_FILE not in names


def fingerprint(system: MovableSystem) -> dict[str, Any]:
    """Returns the server's identifier, the end of its WAL, and each table's row count."""
    return dict(json.loads(system.query(system.query(QUERIES["counting_statement"]))))
