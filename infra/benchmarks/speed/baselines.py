"""`python -m infra.benchmarks.speed.baselines`: the product's server, with a route that sends fixed bytes."""

from pathlib import Path
from unittest.mock import patch

from litestar import Litestar, MediaType, Response, get

from api.app import create_app
from infra.processes import serve_api
from resources.settings import Settings

FIXED_PREFIX = "/fixed"
FIXED_REPLY_FILE = "fixed-reply.json"  # In the working directory.


def app_with_baselines(settings: Settings, database_url: str) -> Litestar:
    body = Path(FIXED_REPLY_FILE).read_bytes()

    @get(f"{FIXED_PREFIX}/cars", include_in_schema=False)
    async def fixed_page() -> Response[bytes]:
        return Response(body, media_type=MediaType.JSON)

    app = create_app(settings, database_url)
    app.register(fixed_page)
    return app


if __name__ == "__main__":
    with patch.object(serve_api, "create_app", app_with_baselines):
        serve_api.main()
