"""The Celery worker: `python -m infra.dagster.celery.worker`, as `tazzz serve celery` starts it."""

from importlib import import_module
from typing import Any

import dagster as dg
from celery import Task  # type: ignore[import-untyped]

from infra.dagster.celery.broker import CONFIGURATION, QUEUE, worker_name
from infra.dagster.internals import create_celery_app, watch_celery_run
from infra.dagster.serve_definitions import prepare_storage
from resources.db.connections import connect, database_url
from resources.settings import load_settings


class WatchedRun(Task):  # type: ignore[misc]
    """A task that stops when its run is terminated in the UI, or has been given up for dead."""

    def __call__(self, execute_job_args_packed: dict[str, Any]) -> Any:
        with (
            dg.DagsterInstance.get() as instance,
            watch_celery_run(instance, execute_job_args_packed) as run_id,
        ):
            instance.add_run_tags(run_id, {"tazzz/worker": self.request.hostname})
            return self.run(execute_job_args_packed)


def main() -> None:
    settings = load_settings()
    with connect(database_url(settings)) as conn:
        prepare_storage(conn)
    import_module("infra.dagster.definitions")  # The forks inherit it.
    app = create_celery_app(
        {"broker": settings.celery_broker_url, "config_source": CONFIGURATION}, WatchedRun
    )
    app.worker_main(
        [
            "worker",
            f"--hostname={worker_name(settings)}",
            f"--queues={QUEUE}",
            f"--concurrency={settings.celery_slots}",
            "--loglevel=INFO",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )


if __name__ == "__main__":
    main()
