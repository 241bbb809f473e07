"""Putting cars in the enrichers' queue, and asking who has work."""

from collections.abc import Sequence

from psycopg.sql import SQL, Literal

from resources.database import Connection
from resources.queries import load_queries
from resources.settings import Settings
from tazzz_assets.enrichment.enricher import Enricher
from tazzz_assets.enrichment.registry import ENRICHERS

QUERIES = load_queries(__file__)


def queue_enrichment(conn: Connection, car_ids: Sequence[int], *, is_saved: bool = False) -> None:
    """For cars that have changed. The caller holds their locks."""
    queue_needy(conn, car_ids, [each for each in ENRICHERS if not (is_saved and each.runs_on_save)])


def queue_needy(conn: Connection, car_ids: Sequence[int], enrichers: Sequence[Enricher]) -> None:
    if not (car_ids and enrichers):
        return
    # CASE spares an enricher that is off the cost of its condition.
    need = SQL("({name}, CASE WHEN {name} IN (SELECT name FROM turned_on) THEN {condition} END)")
    needs = SQL(", ").join(
        need.format(name=Literal(each.name), condition=condition_of(each)) for each in enrichers
    )
    conn.execute(QUERIES["queue_needy"].format(needs=needs), {"ids": list(car_ids)}, prepare=False)


def condition_of(enricher: Enricher) -> SQL:
    return SQL(f"({enricher.needed_where.replace('%', '%%')})")


def follow_settings(conn: Connection, settings: Settings) -> None:
    """Turns enrichers on and off. One that is off keeps no queue, and starts with a sweep when it is back."""
    conn.execute(
        QUERIES["turn_on_only"], {"names": [each.name for each in ENRICHERS if each.is_enabled(settings)]}
    )


def turn_on(conn: Connection, enricher: Enricher) -> None:
    conn.execute(QUERIES["turn_on"], {"name": enricher.name})


def swept_inputs(conn: Connection, enricher: Enricher) -> str | None:
    row = conn.execute(QUERIES["swept_inputs"], {"name": enricher.name}).fetchone()
    return row[0] if row else None


def next_due_ids(conn: Connection, enricher: Enricher, after_id: int, limit: int) -> list[int]:
    parameters = {"name": enricher.name, "after_id": after_id, "limit": limit}
    return [car_id for (car_id,) in conn.execute(QUERIES["next_due_ids"], parameters, prepare=False)]


def has_work(conn: Connection, enricher: Enricher, settings: Settings) -> bool:
    if (
        not enricher.is_enabled(settings)
        or conn.execute(QUERIES["resting"], {"name": enricher.name}).rowcount
    ):
        return False
    is_swept = swept_inputs(conn, enricher) == enricher.inputs(conn, settings)
    return not is_swept or bool(next_due_ids(conn, enricher, -1, 1))
