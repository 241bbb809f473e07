"""`tazzz status` and `tazzz cards`."""

import math
from dataclasses import replace
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import asdict

from infra.cli.common import JsonFlag, NeedlessYes, batch_runner, open_database, print_line, print_result
from infra.cli.workers import WorkersFlag
from infra.processes.connection_budget import connection_budget
from resources.db.batches import UNTHROTTLED
from resources.settings import load_settings
from tazzz_assets.cards.store.disk import require_free_disk
from tazzz_assets.cards.store.drain import drain_outbox
from tazzz_assets.cards.verify.health import read_health
from tazzz_assets.cards.verify.reconcile import rebuild_cards, retry_parked, verify_cards
from tazzz_assets.operations.monitoring.alerts import open_alerts
from tazzz_assets.operations.monitoring.faults import examine
from tazzz_assets.operations.monitoring.metrics import read_metrics
from tazzz_assets.operations.monitoring.stored import stored_sizes

STATUS_METRICS = (
    "card_fallback_ratio",
    "outbox_dead_rows",
    "oldest_snapshot_age_seconds",
    "database_connections",
    "monitor_age_seconds",
    "open_alerts",
    "suspended_platforms",
    "rates_age_days",
    "backup_age_seconds",
    "import_age_seconds",
)


def status(*, check: Annotated[bool, Parameter(negative=())] = False, json: JsonFlag = False) -> int:
    """Health at a glance: cars, cards, the outbox, what `prune` can free, open alerts, and what is wrong.

    Parameters
    ----------
    check
        Exit with status 1 if something is wrong now. Warnings do not count.
    """
    settings = load_settings()
    with open_database() as conn:
        health, metrics, alerts = read_health(conn), read_metrics(conn), open_alerts(conn)
        found = examine(conn, settings, connection_budget(settings), metrics)
        stored = stored_sizes(conn, settings, health.cars)
    faults = {name: message for name, message in found.faults.items() if message}
    figures = asdict(health) | {name: metrics[name] for name in STATUS_METRICS}
    findings = {"stored": stored, "alerts": alerts, "faults": faults, "warnings": found.warnings}
    print_result(figures | findings, json=json)
    if not json:
        for name, size in stored.items():
            amount = f"{size.count:,}, {'about ' * size.is_estimate}{size.bytes / 2**20:,.1f} MB"
            print_line(f"STORED {name}: {amount}")
        for alert in alerts:
            print_line(f"ALERT {alert.name} since {alert.raised_at:%Y-%m-%d %H:%M %Z}: {alert.message}")
        for name in sorted(faults.keys() - {alert.name for alert in alerts}):
            print_line(f"FAULT {name}: {faults[name]}")
        for name, message in found.warnings.items():
            print_line(f"WARNING {name}: {message}")
    return int(check and bool(faults))


def rebuild(
    *,
    rewrite_all: Annotated[bool, Parameter(name="--all", negative=())] = False,
    unthrottled: Annotated[bool, Parameter(negative=())] = False,
    workers: WorkersFlag = None,
    yes: NeedlessYes = False,
    json: JsonFlag = False,
) -> int:
    """Drain the outbox, then backfill. Safe on a live system; resumes where it was interrupted.

    Parameters
    ----------
    rewrite_all
        Write every card, also those that do not differ.
    unthrottled
        Keep no rate limit, and pause neither for load nor for the drain.
    """
    with open_database() as conn, batch_runner(conn) as throttled:
        runner = replace(throttled, throttle=UNTHROTTLED) if unthrottled else throttled
        require_free_disk(conn, load_settings(), _warn)
        drained = drain_outbox(conn, max_seconds=math.inf)
        result = rebuild_cards(runner, rewrite_all=rewrite_all, workers=workers)
        drained += drain_outbox(conn)  # The cars that it unparked.
    counts = {"checked": result.checked, "rebuilt": drained["built"] + result.repaired}
    print_result(counts | {"unbuildable": result.unbuildable}, json=json)
    return int(result.unbuildable > 0)


def verify(*, workers: WorkersFlag = None, yes: NeedlessYes = False, json: JsonFlag = False) -> int:
    """Compare every stored card with a fresh build, and repair those that differ."""
    with open_database() as conn, batch_runner(conn) as runner:
        require_free_disk(conn, load_settings(), _warn)
        result = verify_cards(runner, workers=workers)
    print_result(result, json=json)
    return int(result.has_faults)


def retry(*, yes: NeedlessYes = False, json: JsonFlag = False) -> int:
    """Build the cards of the parked cars again. Those that still fail stay parked, with their new error."""
    with open_database() as conn, batch_runner(conn) as runner:
        result = retry_parked(runner)
    print_result(result, json=json)
    for car in result.first_errors:
        _warn(f"Car {car.car_id}: {car.error}")
    return int(result.parked_again > 0)


def _warn(sentence: str) -> None:
    print_line(sentence, is_aside=True)
