"""What the worker does once, so that none of its children has to."""

import os
from contextlib import suppress
from importlib import import_module

import dagster as dg
import psycopg

from infra.dagster.instance import STORAGE_URL_VARIABLE, create_schema, dagster_environment, write_instance
from infra.dagster.serve_definitions import prepare_storage
from resources.db.connections import connect
from resources.settings import Settings
from tazzz_assets.cards.build.builder import build_card
from tazzz_assets.enrichment.operator_glossary import current_glossary
from tazzz_assets.ingest.save import derive
from tazzz_assets.listings.model import Car
from tazzz_assets.money.rates import rates_in_force

LAZY_HTTP_MODULES = ("httpcore", "anyio._backends._asyncio")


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
    """Loads what a first request and a first card would otherwise wait for. It writes no car."""
    for module in LAZY_HTTP_MODULES:
        with suppress(ImportError):
            import_module(module)
    with connect(url) as conn, conn.transaction():
        glossary, rates = current_glossary(conn), rates_in_force(conn)
    for platform, make, trim in (("encar", "현대", "프리미엄 새싹"), ("che168", "宝马", "豪华型 新芽")):
        car = Car(
            platform=platform, source_id="1", make_original=make, model_original=trim, trim=trim, year=2020
        )
        derive(car, None, glossary, rates)
        build_card(car)
