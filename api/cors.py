"""CORS, by Starlette's layer. Litestar's own replaces `Vary`, and leaves `Origin` out of it for a request
without one, so a cached photo could then fail another origin's fetch.
"""

from typing import Any, cast

from litestar.config.cors import CORSConfig
from litestar.types import ASGIApp
from starlette.middleware.cors import CORSMiddleware

from resources.settings import Settings


def cors_config(settings: Settings) -> CORSConfig | None:
    origins = [origin.rstrip("/") for origin in settings.cors_origins.replace(",", " ").split()]
    return CORSConfig(origins) if origins else None


def with_cors(app: ASGIApp, config: CORSConfig) -> ASGIApp:
    layer = CORSMiddleware(
        cast(Any, app),
        allow_origins=config.allow_origins,
        allow_origin_regex=config.allowed_origins_regex.pattern,  # For https://*.example.com.
        allow_methods=["*"],
        allow_headers=["*"],
        allow_private_network=True,
        expose_headers=["ETag", "Retry-After"],
    )
    return cast(ASGIApp, layer)
