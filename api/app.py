"""The application factory."""

from litestar import Litestar
from litestar.datastructures import State

from api import alerts, dev, discovery, me
from api.cars import CarsController
from api.metrics import MetricsController
from api.openapi import openapi_config, page_assets
from api.photos import PhotosController
from api.problems import EXCEPTION_HANDLERS
from api.read_recorder import ReadRecorder
from api.service import ServiceController
from resources.pool import ReadPool
from resources.settings import Settings
from resources.write_pool import WritePool


def create_app(settings: Settings, database_url: str) -> Litestar:
    pool = ReadPool(database_url, settings.api_connections)
    write_pool = WritePool(database_url)
    read_recorder = ReadRecorder(pool)
    return Litestar(
        route_handlers=[
            CarsController,
            *discovery.HANDLERS,
            *me.HANDLERS,
            *alerts.HANDLERS,
            *dev.HANDLERS,
            PhotosController,
            ServiceController,
            MetricsController,
            page_assets(),
        ],
        state=State(
            {"settings": settings, "pool": pool, "write_pool": write_pool, "read_recorder": read_recorder}
        ),
        on_startup=[pool.open, write_pool.open],
        # Litestar leaves these before it calls on_shutdown, so the last flush still has the pool.
        lifespan=[read_recorder.flushing()],
        on_shutdown=[pool.close, write_pool.close],
        exception_handlers=EXCEPTION_HANDLERS,
        openapi_config=openapi_config(),
        logging_config=None,
    )
