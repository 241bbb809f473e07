"""Everything that depends on Dagster's private names, each with the reason that no public way serves.

A lint rule keeps such imports out of other modules, so this is the file to review when Dagster is upgraded.
Every run imports it, so what only the UI or a Celery worker needs is imported inside its function.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any, Self

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import (
    ExecuteRunWithPlanIterable,
    create_execution_plan,
    execute_run_iterator,
)
from dagster._core.execution.backfill import PartitionBackfill
from dagster._core.execution.context.system import (
    PlanExecutionContext,
    PlanOrchestrationContext,
    StepExecutionContext,
)
from dagster._core.execution.context_creation_job import PlanExecutionContextManager
from dagster._core.execution.plan.execute_plan import dagster_event_sequence_for_step
from dagster._core.execution.plan.plan import ExecutionPlan
from dagster._core.execution.retries import RetryMode
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster_postgres import PostgresEventLogStorage, PostgresRunStorage, PostgresScheduleStorage
from sqlalchemy import Engine, create_engine

from infra.dagster.instance import CODE_LOCATION_TAG, LOCATION_NAME
from resources.dagster import DATA_TIME
from resources.settings import load_settings

INTERRUPT_CHECK_SECONDS = 0.5
UI_POLL_MILLISECONDS = 2000  # This is dagster-webserver's own default.


class PooledStorage:
    """A storage that shares one connection pool in a process that has called `keep_connections`.

    Dagster has no setting for its engines. Outside the UI it connects for each statement, so an idle daemon
    and code server would log in 15 times a second, and the UI's pools break when Postgres restarts.
    """

    _shared_engine: Callable[[str], Engine] | None = None
    _engine: Engine

    @staticmethod
    def keep_connections(kept: int, max_overflow: int = -1) -> None:
        """Makes this process keep connections open. It must not fork, and the tables must exist."""

        @cache
        def shared_engine(url: str) -> Engine:
            return create_engine(
                url,
                isolation_level="AUTOCOMMIT",
                pool_size=kept,
                max_overflow=max_overflow,
                pool_pre_ping=True,
            )

        PooledStorage._shared_engine = shared_engine

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        url, shared_engine = config_value["postgres_url"], PooledStorage._shared_engine
        options = {"inst_data": inst_data, "postgres_url": url, "should_autocreate_tables": not shared_engine}
        storage = cls(**options)
        if shared_engine:
            storage._engine = shared_engine(url)
        return storage


class RunStorage(PooledStorage, PostgresRunStorage):
    def add_backfill(self, partition_backfill: PartitionBackfill) -> None:
        """Stores a backfill without the assets that would do no work in it.

        Dagster fails a backfill if one of its assets reports nothing, and has no way to keep an asset that
        can be materialised out of "Materialize all".
        """
        from infra.dagster.idle_assets import working_assets

        if data := partition_backfill.asset_backfill_data:
            run_config = partition_backfill.run_config or {}
            kept = working_assets(data.target_subset.asset_keys, load_settings(), run_config)
            partition_backfill = partition_backfill._replace(
                asset_selection=sorted(kept),
                asset_backfill_data=data._replace(target_subset=data.target_subset.filter_asset_keys(kept)),
            )
        super().add_backfill(partition_backfill)


class EventLogStorage(PooledStorage, PostgresEventLogStorage):
    def store_event(self, event: dg.EventLogEntry) -> None:
        """Stores an event that no run reported under its data's time, if it names one.

        Freshness policies and the UI read only the event's time, and no public call sets that.
        """
        report = None if event.run_id else event.asset_materialization or event.asset_observation
        if report and isinstance(dated := report.metadata.get(DATA_TIME), dg.TimestampMetadataValue):
            event = event._replace(timestamp=min(dated.value, event.timestamp))
        super().store_event(event)


class ScheduleStorage(PooledStorage, PostgresScheduleStorage):
    pass


def poll_backfills_every(seconds: int) -> None:
    """Sets how often the daemon starts and cancels backfills. Dagster has no setting for its 30 s."""
    from dagster._daemon import controller

    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = seconds


def create_pools(instance: dg.DagsterInstance, definitions: dg.Definitions) -> None:
    """Stores each missing pool with the default limit.

    Dagster's queue does so itself, but ignores the pool in that round, and would launch two runs of a kind.
    """
    storage = instance.event_log_storage
    pools = {op.pool for job in definitions.resolve_all_job_defs() for op in job.graph.iterate_op_defs()}
    for pool in pools - storage.get_concurrency_keys():
        if pool:
            storage.initialize_concurrency_limit_to_default(pool)


@contextmanager
def open_ui(instance: dg.DagsterInstance, *, is_read_only: bool) -> Iterator[Any]:
    """Yields the UI of `./workspace.yaml` as an ASGI app.

    The `dagster-webserver` command only serves it on a port, where anyone local could go around the login.
    """
    from dagster._core.workspace.context import WorkspaceProcessContext
    from dagster._core.workspace.load_target import WorkspaceFileTarget
    from dagster._utils.log import configure_loggers
    from dagster_webserver.app import create_app_from_workspace_process_context

    configure_loggers()
    target = WorkspaceFileTarget(paths=["workspace.yaml"])
    with WorkspaceProcessContext(instance, target, dg.__version__, is_read_only) as workspace:
        yield create_app_from_workspace_process_context(workspace, live_data_poll_rate=UI_POLL_MILLISECONDS)


def create_celery_app(config: dict[str, Any], task_class: type) -> Any:
    """Returns a Celery app that executes runs as `task_class`. dagster-celery's own worker takes no class."""
    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_execute_job_task

    app = make_app(config)  # type: ignore[no-untyped-call]
    options: dict[str, Any] = {"base": task_class, "shared": False}
    create_execute_job_task(app, **options)
    return app


@contextmanager
def watch_celery_run(instance: dg.DagsterInstance, packed_arguments: dict[str, Any]) -> Iterator[str]:
    """Yields the id of a task's run, and interrupts the caller once that run is cancelled or failed.

    dagster-celery's task does not watch its run, so a terminated run would go on working.
    """
    from dagster._core.execution.run_cancellation_thread import start_run_cancellation_thread
    from dagster._grpc.types import ExecuteRunArgs
    from dagster._utils.interrupts import capture_interrupts
    from dagster_shared.serdes import unpack_value

    run_id = unpack_value(packed_arguments, ExecuteRunArgs).run_id
    with capture_interrupts():
        watcher, is_over = start_run_cancellation_thread(instance, run_id)
        try:
            yield run_id
        finally:
            is_over.set()
            watcher.join()


def create_run(
    instance: dg.DagsterInstance,
    job: dg.JobDefinition,
    run_id: str,
    config: Mapping[str, Any],
    tags: Mapping[str, str],
) -> dg.DagsterRun:
    """Stores a run that skips the queue and does not count against its limit.

    No public call takes a run id and an origin. Without the origin the UI could not list the run under
    its job, or re-execute it.
    """
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION_NAME), "__repository__")
    run = instance.create_run_for_job(
        job,
        execution_plan=create_execution_plan(job, config),
        run_id=run_id,
        run_config=config,
        tags=tags,
        remote_job_origin=RemoteJobOrigin(repository, job.name),
    )
    unqueued = {CODE_LOCATION_TAG: "search_worker"}
    instance.add_run_tags(run_id, unqueued)
    return run.with_tags({**run.tags, **unqueued})


def execute_run(instance: dg.DagsterInstance, job: dg.JobDefinition, run: dg.DagsterRun) -> None:
    """Executes a stored run in this process. The public `execute_in_process` replaces the job's executor."""
    for _ in execute_run_iterator(InMemoryJob(job), run, instance):
        pass


class _ThreadExecutor(dg.Executor):
    """Dagster's in-process executor, except that each step starts in its own thread as soon as it can."""

    @property
    def retries(self) -> RetryMode:
        return RetryMode.DISABLED

    def execute(
        self, plan_context: PlanOrchestrationContext, execution_plan: ExecutionPlan
    ) -> Iterator[dg.DagsterEvent]:
        resources = PlanExecutionContextManager(
            job=plan_context.job,
            execution_plan=execution_plan,
            run_config=plan_context.run_config,
            dagster_run=plan_context.dagster_run,
            instance=plan_context.instance,
            retry_mode=self.retries,
        )
        return iter(ExecuteRunWithPlanIterable(execution_plan, _steps_in_threads, resources))


def _steps_in_threads(
    job_context: PlanExecutionContext, execution_plan: ExecutionPlan
) -> Iterator[dg.DagsterEvent]:
    """Yields the events of all steps. A step's thread sends its events, then its key or its error."""
    messages: SimpleQueue[dg.DagsterEvent | BaseException | str] = SimpleQueue()

    def execute_step(context: StepExecutionContext) -> None:
        try:
            for event in dagster_event_sequence_for_step(context):
                messages.put(event)
            messages.put(context.step.key)
        except BaseException as error:
            messages.put(error)

    # Only this thread touches the plan.
    with execution_plan.start(retry_mode=RetryMode.DISABLED) as active:
        while not active.is_complete:
            if active.check_for_interrupts():
                raise dg.DagsterExecutionInterruptedError
            for step in active.get_steps_to_execute():
                context = job_context.for_step(step, active.get_known_state())
                threading.Thread(target=execute_step, args=[context], name=step.key, daemon=True).start()
            with suppress(Empty):
                match messages.get(timeout=INTERRUPT_CHECK_SECONDS):
                    case BaseException() as error:
                        raise error
                    case str() as step_key:
                        active.verify_complete(job_context, step_key)
                    case event:
                        yield event
                        active.handle_event(event)
            yield from active.plan_events_iterator(job_context)


@dg.executor(name="side_by_side")
def side_by_side_executor(context: dg.InitExecutorContext) -> dg.Executor:
    """Runs steps in threads that share one process and its resources. It suits steps that mostly wait.

    No public executor runs dynamic ops side by side without a process for each.
    """
    return _ThreadExecutor()
