"""Keeping the ids of new cars clear of the site's, which goes on taking more."""

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.errors import OperatorError

QUERIES = load_queries(__file__)
MAX_ID = 2**62


def sequence_target(conn: Connection, last_site_id: int | None, headroom: int) -> int | None:
    """None while half the headroom is left, so that a repeat does not move it by a few ids each time."""
    if last_site_id is None:
        return None
    if last_site_id > MAX_ID:
        raise OperatorError(f"The source's ids reach {last_site_id:,}, which leaves none for new cars.")
    ((last_given,),) = conn.execute(QUERIES["last_given"]).fetchall()
    return last_site_id + headroom if last_given < last_site_id + headroom // 2 else None


def move_sequence(conn: Connection, last_id: int) -> None:
    """Never backwards."""
    conn.execute(QUERIES["move_sequence"], {"id": last_id})


def count_uncopied(conn: Connection, last_site_id: int) -> int:
    """The cars that came by another way and have ids in the site's range."""
    ((count,),) = conn.execute(QUERIES["count_uncopied"], {"id": last_site_id}).fetchall()
    return int(count)
