"""`python -m infra.processes.serve_api`: serves the API from the settings in the environment."""

import asyncio
import signal
from functools import partial
from types import FrameType
from typing import Any

import uvicorn
from litestar import Litestar

from api.app import create_app
from api.services import services_of
from api.streams.sockets import MAX_MESSAGE_BYTES
from resources.db.connections import database_url
from resources.settings import load_settings


def app_from_environment() -> Litestar:
    settings = load_settings()
    app = create_app(settings, database_url(settings))
    app.on_startup.append(_end_streams_on_signal)
    return app


async def _end_streams_on_signal(app: Litestar) -> None:
    """Ends the streams at a signal. Uvicorn would announce the shutdown only after they had all ended."""
    loop = asyncio.get_running_loop()

    def stop(uvicorns_handler: Any, number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(services_of(app).watcher.stop)
        uvicorns_handler(number, frame)

    for number in (signal.SIGINT, signal.SIGTERM):
        if callable(handler := signal.getsignal(number)):
            signal.signal(number, partial(stop, handler))


def main() -> None:
    settings = load_settings()
    uvicorn.run(
        "infra.processes.serve_api:app_from_environment",
        factory=True,
        host=settings.api_host,
        port=settings.api_port,
        workers=settings.api_workers,
        access_log=False,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=settings.trusted_proxies,
        ws_max_size=MAX_MESSAGE_BYTES,
        timeout_graceful_shutdown=3,
    )


if __name__ == "__main__":
    main()
