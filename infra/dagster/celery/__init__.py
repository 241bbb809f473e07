"""Whole runs on dagster-celery. This module imports neither Celery nor Dagster."""

from importlib.util import find_spec
from typing import Any

from resources.errors import UsageError
from resources.settings import Settings

# On each run that goes to a worker.
CELERY_TAG = "tazzz/celery"
# Dagster's UI shows dagster.yaml, so the broker's password travels in the environment.
BROKER_VARIABLE = "TAZZZ_CELERY_BROKER_URL"
CANCEL_POLL_SECONDS = 2


def require_extra(settings: Settings) -> None:
    if settings.celery_broker_url and not all(map(find_spec, ("dagster_celery", "redis"))):
        raise UsageError(f"{BROKER_VARIABLE} needs the extra `celery`: pip install '.[celery]'.")


def switch_instance(instance: dict[str, Any], settings: Settings) -> None:
    """Changes the contents of `dagster.yaml`, if a broker is set."""
    require_extra(settings)
    if not settings.celery_broker_url:
        return
    instance["run_coordinator"]["module"] = instance["run_launcher"]["module"] = (
        "infra.dagster.celery.run_control"
    )
    instance["run_monitoring"]["cancellation_thread_poll_interval_seconds"] = CANCEL_POLL_SECONDS
    limits = instance["concurrency"]["runs"]["tag_concurrency_limits"]
    limits[:] = [each for each in limits if each["key"] != "dagster/backfill"]
    limits += [{"key": key, "limit": settings.celery_runs} for key in (CELERY_TAG, "dagster/backfill")]


def broker_environment(settings: Settings) -> dict[str, str]:
    """The UI and the daemon work in another folder, and so do not see the operator's `.env`."""
    return {BROKER_VARIABLE: settings.celery_broker_url} if settings.celery_broker_url else {}
