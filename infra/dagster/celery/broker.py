"""The connection of the daemon, the workers and their health check to Redis or Valkey."""

import hashlib
import os
import socket
from typing import Any

from celery import Celery  # type: ignore[import-untyped]
from kombu.exceptions import KombuError
from redis import RedisError

from resources.settings import Settings

QUEUE = "dagster"
# This is longer than any run may last, or the broker would hand a running one out again.
VISIBILITY_SECONDS = 7 * 3600
PING_SECONDS = 10

CONFIGURATION: dict[str, Any] = {
    "broker_transport_options": {
        "visibility_timeout": VISIBILITY_SECONDS,
        # The daemon launches every run from one queue, so a dead broker must not hold it for long.
        "socket_connect_timeout": 3,
        "socket_timeout": 30,
        "max_retries": 1,
    },
    "task_publish_retry": False,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    # A busy worker then reserves nothing that an idle one could run. Recovery is the lease's work:
    # Dagster ignores a run that is delivered a second time.
    "task_acks_late": True,
    "worker_prefetch_multiplier": 1,
    "worker_cancel_long_running_tasks_on_connection_loss": False,  # A run needs only Postgres.
    # Each run is a fresh fork of the warm worker, and gives its memory back.
    "worker_max_tasks_per_child": 1,
    "worker_proc_alive_timeout": 60,
    "task_ignore_result": True,  # Outcomes are in Postgres.
}


def worker_name(settings: Settings) -> str:
    """Returns a name made of the home and the host, so that two workers on one machine differ."""
    return f"{hashlib.sha256(os.fsencode(settings.home)).hexdigest()[:8]}@{socket.gethostname()}"


def ping_fault(settings: Settings) -> str | None:
    """Returns why this home's worker cannot be reached, or None if it answers."""
    name = worker_name(settings)
    with Celery(broker=settings.celery_broker_url, config_source=CONFIGURATION) as app:
        try:
            replies = app.control.ping([name], timeout=PING_SECONDS, limit=1)
        except (KombuError, RedisError) as error:
            return f"The broker failed: {error}"
    return None if replies else f"The worker {name} does not answer."
