"""Dagster's definitions. Loading them touches no database."""

import os
import warnings
from pathlib import Path

import dagster as dg

import infra.dagster.jobs
import infra.dagster.search_worker.jobs
import sensors.cards
import sensors.ingest
import sensors.news
import sensors.runs
import sensors.search
import sensors.upkeep
import tazzz_assets.audience.assets
import tazzz_assets.cards.assets
import tazzz_assets.configurations.assets
import tazzz_assets.enrichment.assets
import tazzz_assets.ingest.assets
import tazzz_assets.news.assets
import tazzz_assets.operations.assets
import tazzz_assets.search.upkeep.jobs
from infra.dagster.resources import DatabaseResource, RunnerResource, SettingsResource
from infra.dagster.search_worker.jobs import LaunchedSearchResource

# Every asset, check, job, sensor and schedule at the top level of these modules is loaded.
MODULES = [
    infra.dagster.jobs,
    infra.dagster.search_worker.jobs,
    sensors.cards,
    sensors.ingest,
    sensors.news,
    sensors.runs,
    sensors.search,
    sensors.upkeep,
    tazzz_assets.audience.assets,
    tazzz_assets.cards.assets,
    tazzz_assets.configurations.assets,
    tazzz_assets.enrichment.assets,
    tazzz_assets.ingest.assets,
    tazzz_assets.news.assets,
    tazzz_assets.operations.assets,
    tazzz_assets.search.upkeep.jobs,
]
WORKING_FOLDER = Path.cwd()

# Dagster warns of its own use of this parameter whenever it binds a sensor to a job.
warnings.filterwarnings("ignore", "Parameter `owners`", dg.BetaWarning)


def build_definitions(settings: SettingsResource, *, keeps_tick_connection: bool = True) -> dg.Definitions:
    database = DatabaseResource(settings=settings, keeps_tick_connection=keeps_tick_connection)
    resources = {
        "settings": settings,
        "database": database,
        "runner": RunnerResource(settings=settings, database=database),
        "search": LaunchedSearchResource(settings=settings),
        # Results live in our tables, so no step's output needs a file.
        "io_manager": dg.mem_io_manager,
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dg.PreviewWarning)  # Dagster's version is pinned.
        # A process for each step would cost seconds and gain nothing, since steps wait on Postgres.
        return dg.load_definitions_from_modules(MODULES, resources, executor=dg.in_process_executor)


defs = build_definitions(SettingsResource())


def served_defs() -> dg.Definitions:
    """Returns the definitions to the code server, and changes back to the folder that holds `.env`."""
    os.chdir(WORKING_FOLDER)
    return defs
