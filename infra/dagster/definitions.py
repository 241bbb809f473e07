"""Dagster's definitions. Loading them touches no database."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import dagster as dg
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition

import sensors
import tazzz_assets
from infra.batches import build_runner
from infra.dagster.spare_connection import SpareConnection
from infra.database import prepare_connected, prepare_database
from infra.preflight.jobs import search_preflight
from resources.dagster import KIND_TAG, progress_logger
from resources.db.batches import BatchRunner
from resources.db.connections import Connection, connect, database_url
from resources.db.leases import hold_lease
from resources.settings import Settings, load_settings
from tazzz_assets.search.work.jobs import SEARCH_RESOURCES


def _defined(*kinds: type) -> list[Any]:
    """Those that stand, alone or in a list, in an `assets.py` or `jobs.py` at any depth, or in `sensors`."""
    root = Path(tazzz_assets.__file__).parent
    paths = sorted(path for module in ("assets", "jobs") for path in root.rglob(f"{module}.py"))
    names = [".".join(path.relative_to(root.parent).with_suffix("").parts) for path in paths]
    names.append("infra.demo.generator.jobs")
    names += [each.name for each in iter_modules(sensors.__path__, "sensors.")]
    values = [value for name in names for value in vars(import_module(name)).values()]
    members = [each for value in values for each in (value if isinstance(value, list) else [value])]
    return list({id(each): each for each in members if isinstance(each, kinds)}.values())


def build_definitions(
    settings: Callable[[], Settings] = load_settings,
    connect_tick: Callable[[str], AbstractContextManager[Connection]] = connect,
) -> dg.Definitions:
    @dg.resource(description="The product's Postgres. A run renews its lease for as long as it holds this.")
    def database(context: dg.InitResourceContext) -> Iterator[Connection]:
        current = settings()
        if run := context.run:
            url = prepare_database(current)
            with hold_lease(url, run.run_id, run.tags.get(KIND_TAG, "other")), connect(url) as conn:
                yield conn
        else:
            with connect_tick(database_url(current)) as conn:
                prepare_connected(conn, current)
                yield conn

    @dg.resource(
        required_resource_keys={"database"}, description="The batch runner, throttled by the settings."
    )
    def runner(context: dg.InitResourceContext) -> BatchRunner:
        return build_runner(context.resources.database, settings(), progress_logger(dg.get_dagster_logger()))

    checks = _defined(dg.AssetChecksDefinition)
    return dg.Definitions(
        assets=[each for each in _defined(dg.AssetSpec, dg.AssetsDefinition) if each not in checks],
        asset_checks=checks,
        jobs=[*_defined(dg.JobDefinition, UnresolvedAssetJobDefinition), search_preflight],
        sensors=_defined(dg.SensorDefinition),
        schedules=_defined(dg.ScheduleDefinition),
        # Results live in our tables, so no step's output needs a file.
        resources={
            "database": database,
            "runner": runner,
            **SEARCH_RESOURCES,
            "settings": dg.resource(lambda context: settings()),
            "io_manager": dg.mem_io_manager,
        },
        # A process for each step would cost seconds and gain nothing: steps wait on Postgres in turn.
        executor=dg.in_process_executor,
    )


defs = build_definitions(connect_tick=SpareConnection().borrowed)
