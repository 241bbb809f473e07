from collections.abc import Iterator
from typing import Any

import dagster as dg
import msgspec

from resources.dagster import KIND_TAG, ProductSettings
from resources.db.connections import database_url
from resources.settings.search_work import DispatchMode
from resources.thread_executor import side_by_side_executor
from tazzz_assets.catalog.query import FILTER_SCHEMAS, BadParameter, CarFilter, given_filters, parse_query
from tazzz_assets.search.sessions.model import PlatformProgress, PlatformState, Status
from tazzz_assets.search.work.legacy import fetch_own_details
from tazzz_assets.search.work.links import DatabaseLink, Link, page_through
from tazzz_assets.search.work.runs import JOB_NAME, SEARCH_KIND

_CONFIG_TYPES = {"string": str, "integer": int, "boolean": bool}


def _config_type(schema: dict[str, Any]) -> Any:
    return [_config_type(schema["items"])] if "items" in schema else _CONFIG_TYPES[schema["type"]]


# The parameters of GET /cars.
FILTERS = {
    name: dg.Field(_config_type(schema), is_required=False, description=schema.get("description"))
    for name, schema in FILTER_SCHEMAS.items()
}


def search_config(filters: CarFilter) -> dict[str, Any]:
    return {"ops": {await_admission.name: {"config": given_filters(filters)}}}


def _filters(config: dict[str, Any]) -> CarFilter:
    lists = {name: value if isinstance(value, list) else [value] for name, value in config.items()}
    try:
        return parse_query((name, str(value)) for name, values in lists.items() for value in values)
    except BadParameter as error:
        raise dg.Failure(str(error)) from None


@dg.op(config_schema=FILTERS, out={"platforms": dg.DynamicOut(str), "slot": dg.DynamicOut(int)})
def await_admission(
    context: dg.OpExecutionContext, search_link: dg.ResourceParam[Link]
) -> Iterator[dg.DynamicOutput[Any]]:
    search_link.open(context.run.run_id, lambda: _filters(context.op_config))
    session = search_link.wait_for(lambda view: view.session.status is not Status.QUEUED).session
    if not session.progress:
        raise dg.Failure("No platform is turned on; see `tazzz platforms enable`.")
    metadata = {"search": session.id, "stored_cars": session.stored_count}
    for platform in session.progress:
        yield dg.DynamicOutput(platform, platform, "platforms", metadata)
    if any(each.dispatch_mode == DispatchMode.LEGACY for each in session.progress.values()):
        yield dg.DynamicOutput(session.id, "legacy", "slot")


@dg.op
def search_platform(
    context: dg.OpExecutionContext, search_link: dg.ResourceParam[Link], platform: str
) -> None:
    def log_page(progress: PlatformProgress) -> None:
        context.log.info(f"{progress.found_count} cars so far; asking for page {progress.next_page}.")

    session = page_through(search_link, platform, log_page).session
    progress = session.progress[platform]
    metadata = {name: value for name, value in msgspec.to_builtins(progress).items() if value is not None}
    metadata["pages"] = metadata.pop("next_page") - 1
    if session.status is Status.CANCELLED:
        run = context.instance.get_run_by_id(context.run.run_id)
        if run and run.status is dg.DagsterRunStatus.STARTED:
            context.instance.report_run_canceling(run, session.reason)
        raise dg.Failure(session.reason, metadata)
    if progress.state not in (PlatformState.DONE, PlatformState.OFF):
        raise dg.Failure(f"{progress.state}: {progress.reason}", metadata)
    context.add_output_metadata(metadata)


@dg.op
def fetch_details_in_slot(context: dg.OpExecutionContext, settings: ProductSettings, session_id: int) -> None:
    context.add_output_metadata({"cars": fetch_own_details(database_url(settings), settings, session_id)})


@dg.job(name=JOB_NAME, executor_def=side_by_side_executor, run_tags={KIND_TAG: SEARCH_KIND})
def live_search() -> None:
    """Searches the platforms side by side. It takes the filters of GET /cars, and waits its turn."""
    platforms, slot = await_admission()
    platforms.map(search_platform)
    slot.map(fetch_details_in_slot)


@dg.resource(required_resource_keys={"database", "settings"})
def search_link(context: dg.InitResourceContext) -> Link:
    return DatabaseLink(context.resources.database, context.resources.settings)


SEARCH_RESOURCES = {"search_link": search_link}
