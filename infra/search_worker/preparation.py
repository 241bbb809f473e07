"""What the worker does once, so that none of its children has to."""

import os
from contextlib import suppress

import dagster as dg
import psycopg

from infra.dagster_instance import STORAGE_URL_VARIABLE, create_schema, dagster_environment, write_instance
from infra.serve_definitions import prepare_storage
from resources.database import connect
from resources.settings import Settings
from tazzz_assets.enrichment.glossary.catalogue import shipped_catalogue
from tazzz_assets.enrichment.operator_glossary import current_glossary
from tazzz_assets.money.rates import rates_in_force


def open_instance(settings: Settings, url: str) -> dg.DagsterInstance:
    """That of `tazzz up`, whether or not it is running. It holds no connection between its uses."""
    if STORAGE_URL_VARIABLE not in os.environ:
        write_instance(settings.home)
        os.environ.update(dagster_environment(settings.home, url))
    with connect(url) as conn:
        with suppress(psycopg.errors.UniqueViolation, psycopg.errors.DuplicateSchema):  # By another worker.
            create_schema(conn)
        prepare_storage(conn)
    return dg.DagsterInstance.get()


def warm_up(url: str) -> None:
    """Loads the tables that saving a car reads."""
    shipped_catalogue()
    with connect(url) as conn, conn.transaction():
        current_glossary(conn)
        rates_in_force(conn)
