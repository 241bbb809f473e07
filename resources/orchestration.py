"""What assets, jobs and sensors share. The only module under `resources` that imports Dagster."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias

import dagster as dg
from dagster._core.execution.api import ExecuteRunWithPlanIterable
from dagster._core.execution.context.system import (
    PlanExecutionContext,
    PlanOrchestrationContext,
    StepExecutionContext,
)
from dagster._core.execution.context_creation_job import PlanExecutionContextManager
from dagster._core.execution.plan.execute_plan import dagster_event_sequence_for_step
from dagster._core.execution.plan.plan import ExecutionPlan
from dagster._core.execution.retries import RetryMode
from psycopg.sql import SQL, Identifier

from resources.batches import BatchRunner, Progress
from resources.catalog import table_columns
from resources.database import Connection
from resources.settings import Settings

# The instance lets one run of each kind go at a time.
KIND_TAG = "tazzz/kind"
INTERRUPT_CHECK_SECONDS = 0.5

# A connection in autocommit mode. While a run holds it, the run's lease is renewed.
Database: TypeAlias = dg.ResourceParam[Connection]
# The batch runner, on that connection.
Runner: TypeAlias = dg.ResourceParam[BatchRunner]
ProductSettings: TypeAlias = dg.ResourceParam[Settings]


def table_metadata(conn: Connection, table: str) -> dict[str, Any]:
    """The row count and the column schema, under the keys that the UI shows as such."""
    ((row_count,),) = conn.execute(SQL("SELECT count(*) FROM {}").format(Identifier(table))).fetchall()
    columns = [
        dg.TableColumn(name, type_name, description, dg.TableColumnConstraints(nullable=is_nullable))
        for name, type_name, description, is_nullable in table_columns(conn, table)
    ]
    return {
        "dagster/table_name": table,
        "dagster/row_count": row_count,
        "dagster/column_schema": dg.TableSchema(columns),
    }


def progress_logger(log: logging.Logger) -> Callable[[Progress], None]:
    """Logs each 5,000 rows and the start of each pause: a line a batch would swell the event log."""
    last = Progress(0)

    def report(progress: Progress) -> None:
        nonlocal last
        if progress.pause_reason and not last.pause_reason:
            log.info(f"Paused after {progress.done_rows:,} rows: {progress.pause_reason}.")
        elif progress.done_rows // 5000 > last.done_rows // 5000:
            log.info(f"{progress.done_rows:,} rows done.")
        last = progress

    return report


class _ThreadExecutor(dg.Executor):
    """Dagster's in-process executor, but each step starts in a thread of its own as soon as it can."""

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
    """Only this thread touches the plan. A step's thread sends its events, then its key or its error."""
    news: SimpleQueue[dg.DagsterEvent | BaseException | str] = SimpleQueue()

    def execute_step(context: StepExecutionContext) -> None:
        try:
            for event in dagster_event_sequence_for_step(context):
                news.put(event)
            news.put(context.step.key)
        except BaseException as error:
            news.put(error)

    with execution_plan.start(retry_mode=RetryMode.DISABLED) as active:
        while not active.is_complete:
            if active.check_for_interrupts():
                raise dg.DagsterExecutionInterruptedError
            for step in active.get_steps_to_execute():
                context = job_context.for_step(step, active.get_known_state())
                threading.Thread(target=execute_step, args=[context], name=step.key, daemon=True).start()
            with suppress(Empty):
                match news.get(timeout=INTERRUPT_CHECK_SECONDS):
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
    """For steps that mostly wait. They share one process and its resources."""
    return _ThreadExecutor()
