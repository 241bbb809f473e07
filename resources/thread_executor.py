"""A Dagster executor that runs steps side by side, in threads."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue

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

INTERRUPT_CHECK_SECONDS = 0.5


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
