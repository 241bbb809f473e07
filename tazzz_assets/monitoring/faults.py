"""When each alert is due."""

from collections.abc import Mapping

from resources.database import Connection
from resources.queries import load_queries
from resources.settings import Settings
from tazzz_assets.cards.disk import disk_shortage
from tazzz_assets.monitoring.metrics import read_metrics

QUERIES = load_queries(__file__)


def find_faults(conn: Connection, settings: Settings, budget: Mapping[str, int]) -> dict[str, str | None]:
    """By alert: what is wrong, or None if all is well. An alert that is left out stays as it is."""
    metrics = read_metrics(conn)
    parked_cars, lag_seconds = metrics["parked_cars"], metrics["outbox_lag_seconds"] or 0
    ((outdated_cards,),) = conn.execute(QUERIES["outdated_cards"]).fetchall()
    faults = {
        "parked_cars": f"Cars whose card cannot be built: {parked_cars:,}." if parked_cars else None,
        "low_disk": disk_shortage(settings, outdated_cards),
        "connection_budget": _budget_overrun(conn, budget),
    }
    # Between the two, nothing changes: a lag that hovers at the limit is one incident.
    if lag_seconds > settings.alert_lag_seconds:
        faults["outbox_lag"] = (
            f"A change has waited {lag_seconds:,.0f} s for its card, over the limit of "
            f"{settings.alert_lag_seconds:g} s. Entries in the outbox: {metrics['outbox_pending']:,}."
        )
    elif lag_seconds <= settings.alert_lag_seconds / 2:
        faults["outbox_lag"] = None
    return faults


def _budget_overrun(conn: Connection, budget: Mapping[str, int]) -> str | None:
    ((allowed,),) = conn.execute(QUERIES["connection_limit"]).fetchall()
    if sum(budget.values()) <= allowed:
        return None
    shares = ", ".join(f"{holder} {count}" for holder, count in budget.items())
    return (
        f"tazzz may open {sum(budget.values())} connections ({shares}), but the database allows it "
        f"{allowed}; raise max_connections or the user's limit, "
        "or lower TAZZZ_API_WORKERS or TAZZZ_API_CONNECTIONS."
    )
