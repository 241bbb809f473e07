"""`python -m infra.dagster.celery.worker`, as `tazzz serve celery` starts it."""

from importlib import import_module
from typing import Any

import dagster as dg
from celery import Task  # type: ignore[import-untyped]
from dagster._core.execution.run_cancellation_thread import start_run_cancellation_thread
from dagster._grpc.types import ExecuteRunArgs
from dagster._utils.interrupts import capture_interrupts
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_execute_job_task
from dagster_shared.serdes import unpack_value

from infra.dagster.celery.broker import CONFIGURATION, QUEUE, worker_name
from infra.dagster.serve_definitions import prepare_storage
from resources.db.connections import connect, database_url
from resources.settings import load_settings


class WatchedRun(Task):  # type: ignore[misc]
    """Stops when its run is terminated in the UI, or has been given up for dead."""

    def __call__(self, execute_job_args_packed: dict[str, Any]) -> Any:
        run_id = unpack_value(execute_job_args_packed, ExecuteRunArgs).run_id
        with capture_interrupts(), dg.DagsterInstance.get() as instance:
            instance.add_run_tags(run_id, {"tazzz/worker": self.request.hostname})
            watcher, is_over = start_run_cancellation_thread(instance, run_id)
            try:
                return self.run(execute_job_args_packed)
            finally:
                is_over.set()
                watcher.join()


def main() -> None:
    settings = load_settings()
    with connect(database_url(settings)) as conn:
        prepare_storage(conn)
    import_module("infra.dagster.definitions")  # Once, before the forks.
    app = make_app({"broker": settings.celery_broker_url, "config_source": CONFIGURATION})  # type: ignore[no-untyped-call]
    options: dict[str, Any] = {"base": WatchedRun, "shared": False}
    create_execute_job_task(app, **options)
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
