"""`python -m infra.serve_api`: serves the API from the settings in the environment."""

import uvicorn
from litestar import Litestar

from api.app import create_app
from resources.database import database_url
from resources.settings import load_settings


def app_from_environment() -> Litestar:
    settings = load_settings()
    return create_app(settings, database_url(settings))


def main() -> None:
    settings = load_settings()
    uvicorn.run(
        "infra.serve_api:app_from_environment",
        factory=True,
        host=settings.api_host,
        port=settings.api_port,
        workers=settings.api_workers,
        access_log=False,
        timeout_graceful_shutdown=3,
    )


if __name__ == "__main__":
    main()
