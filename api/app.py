"""The application factory."""

from litestar import Litestar
from litestar.datastructures import State

from api.cars import CarsController
from api.metrics import MetricsController
from api.openapi import openapi_config, page_assets
from api.photos import PhotosController
from api.problems import EXCEPTION_HANDLERS
from api.read_recorder import ReadRecorder
from api.service import ServiceController
from resources.pool import ReadPool
from resources.settings import Settings


def create_app(settings: Settings, database_url: str) -> Litestar:
    pool = ReadPool(database_url, settings.api_connections)
    read_recorder = ReadRecorder(pool)
    return Litestar(
        route_handlers=[
            CarsController,
            PhotosController,
            ServiceController,
            MetricsController,
            page_assets(),
        ],
        state=State({"settings": settings, "pool": pool, "read_recorder": read_recorder}),
        on_startup=[pool.open],
        # Litestar leaves these before it calls on_shutdown, so the last flush still has the pool.
        lifespan=[read_recorder.flushing()],
        on_shutdown=[pool.close],
        exception_handlers=EXCEPTION_HANDLERS,
        openapi_config=openapi_config(),
        logging_config=None,
    )
