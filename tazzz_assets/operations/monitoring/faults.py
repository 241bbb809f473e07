"""The faults of cards, imports, feeds, platforms, rates and backups, and the operator's alerts about them.

`tazzz status` prints the faults, and the monitor announces each incident and its recovery once. The alerts'
state is in the database, so a restart repeats neither.
"""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from psycopg.errors import LockNotAvailable

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries, storable
from resources.logs import get_logger
from resources.settings import Settings
from tazzz_assets.audience.webhook.deliveries import webhook_faults
from tazzz_assets.cards.store.planning import disk_shortage
from tazzz_assets.ingest.feeds.store import list_feeds
from tazzz_assets.ingest.inbox_folder import Inbox
from tazzz_assets.operations.backups.backup import backup_faults
from tazzz_assets.operations.monitoring.metrics import (
    IMPORT_OUTCOMES,
    LAST_GOOD_IMPORT,
    Metrics,
    read_metrics,
)
from tazzz_assets.search.fetching.state import platform_states

QUERIES = load_queries(__file__)
FAILURES = QUERIES["failures"].format(outcomes=IMPORT_OUTCOMES)
HOURS_WITHOUT = QUERIES["hours_without"].format(last_good=LAST_GOOD_IMPORT)

# A failed import is reported for this long, unless it is repeated with success.
FAILED_IMPORT_HOURS = 24
MAX_INBOX_WAIT_MINUTES = 60

DELIVERY_RETRY_SECONDS = 30


def _import_faults(conn: Connection, settings: Settings) -> dict[str, str | None]:
    return {
        "import_failed": _failed_import(conn),
        "import_overdue": _overdue_import(conn, settings),
        "inbox_waiting": _late_inbox_files(settings),
        **_feed_faults(conn),
    }


def _feed_faults(conn: Connection) -> dict[str, str | None]:
    """Returns each feed's fault. The alert of a feed that has been removed recovers."""
    removed = dict.fromkeys(alert.name for alert in open_alerts(conn) if alert.name.startswith("feed_"))
    return removed | {f"feed_{feed.source_name}": feed.fault for feed in list_feeds(conn)}


def _failed_import(conn: Connection) -> str | None:
    failures = fetch_rows(conn, FAILURES, {"seconds": FAILED_IMPORT_HOURS * 3600})
    if not failures:
        return None
    source, cause = failures[0].source, failures[0].failure
    others = f" Other failed imports: {len(failures) - 1:,}." if len(failures) > 1 else ""
    return f"The import of {source:.200} failed: {cause.removesuffix('.'):.300}.{others}"


def _overdue_import(conn: Connection, settings: Settings) -> str | None:
    if (limit_hours := settings.expected_import_hours) is None:
        return None
    hours = fetch_value(conn, HOURS_WITHOUT)
    if hours <= limit_hours:
        return None
    return f"No import has succeeded for {hours:,.1f} hours, over the limit of {limit_hours:g}."


def _late_inbox_files(settings: Settings) -> str | None:
    try:
        waits = _inbox_waits(settings) if (settings.home / "inbox").is_dir() else []
    except OSError as error:
        return f"The inbox cannot be read: {error.strerror}."
    late = [each for each in waits if each[0] > MAX_INBOX_WAIT_MINUTES]
    if not late:
        return None
    minutes, path = max(late)
    return storable(
        f"{path.name} has waited in the inbox for {minutes:,.0f} minutes, over the limit of "
        f"{MAX_INBOX_WAIT_MINUTES:g}. Files that are late: {len(late):,}."
    )


def _inbox_waits(settings: Settings) -> list[tuple[float, Path]]:
    """Returns the minutes since each file arrived, which its modification time may not tell."""
    inbox, waits = Inbox(settings), []
    for path in [*inbox.finished_files(), *(claim.path for claim in inbox.due_claims()), *inbox.passed_over]:
        with suppress(FileNotFoundError):
            waits.append(((time.time() - path.lstat().st_ctime) / 60, path))
    return waits


class Findings(NamedTuple):
    # By alert: what is wrong, or None if all is well. An alert that is left out stays as it is.
    faults: dict[str, str | None]
    # These name what nobody has set up yet. A new home is like that, so they raise no alert.
    warnings: dict[str, str]


def examine(
    conn: Connection, settings: Settings, budget: Mapping[str, int], metrics: Metrics | None = None
) -> Findings:
    """Returns the faults and warnings.

    `conn` is in autocommit mode. Pass `metrics` if they have just been read.
    """
    metrics = metrics or read_metrics(conn)
    found = Findings(_card_faults(conn, settings, budget, metrics), {})
    found.faults.update(_import_faults(conn, settings))
    found.faults.update(webhook_faults(conn, settings))
    for state in platform_states(conn):
        found.faults[f"suspended_{state.platform}"] = (
            state.suspension if state.status == "suspended" else None
        )
    with suppress(LockNotAvailable):  # These read the cars, and a lock on them must not hide the rest.
        _check_rates(conn, settings, metrics["rates_age_days"], found)
        _check_backups(conn, settings, metrics["backup_age_seconds"] is not None, found)
    return found


def _check_rates(conn: Connection, settings: Settings, age_days: float | None, found: Findings) -> None:
    if age_days is None or age_days <= settings.alert_rates_days:
        found.faults["old_rates"] = None
        return
    age = f"The exchange rates are {age_days:,.0f} days old"
    if _are_fresh_rates_expected(conn, settings):
        found.faults["old_rates"] = f"{age}, over the limit of {settings.alert_rates_days}."
    else:
        found.faults["old_rates"] = None
        fetching = "`tazzz up` fetches new ones" if settings.rates_url else "TAZZZ_RATES_URL is off"
        found.warnings["old_rates"] = f"{age}, as shipped. {fetching}; `tazzz rates import` loads files."


def _are_fresh_rates_expected(conn: Connection, settings: Settings) -> bool:
    """Returns whether old rates are a fault.

    Under the default address, a home with real cars has a day to make its first fetch.
    """
    if fetch_value(conn, QUERIES["has_own_rates"]):
        return True
    if settings.rates_url is None:
        return False
    if "rates_url" in settings.model_fields_set:
        return True
    return bool(fetch_value(conn, QUERIES["is_first_fetch_overdue"]))


def _check_backups(conn: Connection, settings: Settings, has_backup: bool, found: Findings) -> None:
    faults = backup_faults(conn, settings)
    if (overdue := faults["backup_overdue"]) and not fetch_value(conn, QUERIES["has_real_cars"]):
        found.warnings["backup_overdue"], faults["backup_overdue"] = overdue, None
    elif not has_backup and not any(faults.values()):
        advice = "" if settings.backup_schedule else ", and TAZZZ_BACKUP_SCHEDULE is off"
        found.warnings["no_backup"] = f"No backup has been taken yet{advice}. `tazzz db backup` takes one."
    found.faults.update(faults)


def _card_faults(
    conn: Connection, settings: Settings, budget: Mapping[str, int], metrics: Metrics
) -> dict[str, str | None]:
    parked_cars, lag_seconds = metrics["parked_cars"], metrics["outbox_lag_seconds"] or 0
    outdated_cards = fetch_value(conn, QUERIES["outdated_cards"])
    faults = {
        "parked_cars": f"Cars whose card cannot be built: {parked_cars:,}." if parked_cars else None,
        "low_disk": disk_shortage(settings, outdated_cards),
        "connection_budget": _budget_overrun(conn, budget),
    }
    # Between the limit and its half nothing changes, so a lag that hovers at the limit is one incident.
    if lag_seconds > settings.alert_lag_seconds:
        faults["outbox_lag"] = (
            f"A change has waited {lag_seconds:,.0f} s for its card, over the limit of "
            f"{settings.alert_lag_seconds:g} s. Entries in the outbox: {metrics['outbox_pending']:,}."
        )
    elif lag_seconds <= settings.alert_lag_seconds / 2:
        faults["outbox_lag"] = None
    return faults


def _budget_overrun(conn: Connection, budget: Mapping[str, int]) -> str | None:
    allowed = fetch_value(conn, QUERIES["connection_limit"])
    if sum(budget.values()) <= allowed:
        return None
    shares = ", ".join(f"{holder} {count}" for holder, count in budget.items())
    return (
        f"tazzz may open {sum(budget.values())} connections ({shares}), but the database allows it "
        f"{allowed}; raise max_connections or the user's limit, "
        "or lower TAZZZ_API_WORKERS or TAZZZ_API_CONNECTIONS."
    )


class OperatorAlert(Struct):
    id: int
    name: str
    message: str
    raised_at: datetime
    recovered_at: datetime | None


def open_alerts(conn: Connection) -> list[OperatorAlert]:
    return [OperatorAlert(**row._asdict()) for row in fetch_rows(conn, QUERIES["list_open"])]


def settle_alerts(conn: Connection, faults: Mapping[str, str | None], *, has_webhook: bool) -> None:
    """Raises each alert that has a message and recovers each that has None. `conn` is in autocommit mode."""
    open_names = {alert.name for alert in open_alerts(conn)}
    for name, message in faults.items():
        if bool(message) != (name in open_names):
            _change(conn, name, message, has_webhook)


def deliver_alerts(conn: Connection, send: Callable[[dict[str, Any]], bool]) -> None:
    """Sends the queued notices in order, until `send` fails. One sent just before a crash is sent again."""
    claim = {"retry_seconds": DELIVERY_RETRY_SECONDS}
    while (claimed := fetch_rows(conn, QUERIES["claim_delivery"], claim)) and send(claimed[0].body):
        conn.execute(QUERIES["delete_delivery"], {"id": claimed[0].id})


def _change(conn: Connection, name: str, message: str | None, has_webhook: bool) -> None:
    with conn.transaction():
        statement = QUERIES["raise" if message else "recover"]
        changed = fetch_rows(conn, statement, {"name": name, "message": message})
        if not changed:
            return
        notice = msgspec.to_builtins(changed[0]._asdict()) | {
            "event": "alert_raised" if message else "alert_recovered",
            # Chat services show this field.
            "text": f"tazzz: {message}" if message else f"tazzz: {name} has recovered.",
        }
        if has_webhook:
            conn.execute(QUERIES["queue_delivery"], {"body": msgspec.json.encode(notice).decode()})
    (get_logger().error if message else get_logger().info)(**notice)
