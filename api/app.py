"""The application factory."""

from litestar import Litestar
from litestar.config.compression import CompressionConfig
from litestar.datastructures import State
from litestar.middleware import DefineMiddleware
from litestar.middleware.compression import CompressionMiddleware

from api import alerts, configurations, crawlers, dev, discovery, me, news
from api.auth import BEARER_SCHEMES, slow_down_guess
from api.caching import ConditionalReplies
from api.cars import CarsController
from api.cors import cors_config, with_cors
from api.gzip import WholeRepliesGzipped
from api.methods import EveryMethodAllowed
from api.metrics import MetricsController
from api.openapi import openapi_config, page_assets
from api.operator import sign_in
from api.photos import PhotosController
from api.problems import EXCEPTION_HANDLERS
from api.searches.controller import SearchesController
from api.searches.sockets import SearchSockets
from api.searches.watcher import Watcher
from api.service import ServiceController
from api.shedding import LoadShedding
from resources.db.pool import ReadPool, WritePool
from resources.guesses import Guesses
from resources.settings import Settings
from tazzz_assets.cards.read.read_statistics import ReadRecorder
from tazzz_assets.catalog.serving import Catalog

# For the reference page's scripts, which are sent in pieces.
COMPRESSION = CompressionConfig("gzip", gzip_compress_level=1)


def create_app(settings: Settings, database_url: str) -> Litestar:
    pool = ReadPool(database_url, settings.api_connections)
    write_pool = WritePool(database_url)
    read_recorder = ReadRecorder(pool)
    catalog = Catalog(settings, database_url, pool, read_recorder)
    watcher = Watcher(settings, pool, write_pool)
    cors = cors_config(settings)
    sockets = SearchSockets(settings, cors)
    app = Litestar(
        route_handlers=[
            CarsController,
            SearchesController,
            sockets.route(),
            *discovery.HANDLERS,
            *me.HANDLERS,
            *alerts.HANDLERS,
            *dev.HANDLERS,
            *configurations.HANDLERS,
            *news.HANDLERS,
            *crawlers.HANDLERS,
            sign_in,
            PhotosController,
            ServiceController,
            MetricsController,
            page_assets([DefineMiddleware(CompressionMiddleware, config=COMPRESSION)]),
        ],
        state=State(
            {
                "settings": settings,
                "pool": pool,
                "write_pool": write_pool,
                "read_recorder": read_recorder,
                "catalog": catalog,
                "watcher": watcher,
                "guesses": Guesses(settings.api_workers),
            }
        ),
        on_startup=[pool.open, write_pool.open],
        # Litestar leaves these before it calls on_shutdown, so the last flush still has the pool.
        lifespan=[read_recorder.flushing(), catalog.follower.following(), watcher.polling(), sockets.serving],
        on_shutdown=[pool.close, write_pool.close],
        # Outermost first: the tag is of the plain bytes, so that both encodings share it.
        middleware=[
            LoadShedding(pool, write_pool, settings.api_max_waiting),
            WholeRepliesGzipped(),
            ConditionalReplies(),
            EveryMethodAllowed(),
        ],
        after_exception=[slow_down_guess],
        exception_handlers=EXCEPTION_HANDLERS,
        openapi_config=openapi_config(BEARER_SCHEMES | dev.KEY_SCHEMES),
        logging_config=None,
    )
    if cors:
        app.asgi_handler = with_cors(app.asgi_handler, cors)
    return app
