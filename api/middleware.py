"""What surrounds every handler: load shedding, gzip, ETags, the answer to OPTIONS, and CORS."""

import asyncio
import hashlib
from http import HTTPStatus
from io import BytesIO
from typing import Any, ClassVar, cast

from isal import isal_zlib
from litestar.config.compression import CompressionConfig
from litestar.config.cors import CORSConfig
from litestar.datastructures import Headers, MutableScopeHeaders
from litestar.enums import ScopeType
from litestar.exceptions import ServiceUnavailableException
from litestar.middleware import ASGIMiddleware, DefineMiddleware
from litestar.middleware.compression import CompressionMiddleware
from litestar.routes import HTTPRoute
from litestar.types import ASGIApp, HTTPResponseStartEvent, Message, Middleware, Receive, Scope, Send
from starlette.middleware.cors import CORSMiddleware

from api.errors import problem_of, send_problem
from api.services import Services
from resources.db.pool import ReadPool, WritePool
from resources.settings import Settings

MAX_WAITING_REQUESTS = 64
# A busy process is alive, and its operator needs the metrics most then.
NEVER_SHED = ("/health", "/ready", "/metrics")
# Clients that ask again at once would otherwise take all the CPU from the requests that were let in.
SHED_PAUSE_SECONDS = 0.5
MIN_GZIP_BYTES = 500
GZIP_LEVEL, GZIP_WBITS = 1, 31
# A route with this `opt` is never compressed.
UNCOMPRESSED = {"is_uncompressed": True}
# A reply may hold one visitor's overlays, so no shared cache may keep any.
CACHE_CONTROL = (b"cache-control", b"private, no-cache")

_OVERLOADED = problem_of(ServiceUnavailableException("The server is overloaded; try again."), "")


def middleware(services: Services) -> list[Middleware]:
    """Returns the layers, outermost first. The tag is of the plain bytes, so that both encodings share it."""
    compression = CompressionConfig(
        "isal", MIN_GZIP_BYTES, compression_facade=IsalGzip, exclude_opt_key=next(iter(UNCOMPRESSED))
    )
    return [
        LoadShedding(services),
        DefineMiddleware(CompressionMiddleware, config=compression),
        ConditionalReplies(),
        EveryMethodAllowed(),
    ]


def is_overloaded(pool: ReadPool | WritePool) -> bool:
    """Counts waits for a connection and not open requests, so that slow clients cannot shut others out."""
    return pool.waiting_count >= MAX_WAITING_REQUESTS


class LoadShedding(ASGIMiddleware):
    """Refuses a request while too many others wait for the database."""

    scopes = (ScopeType.HTTP,)

    def __init__(self, services: Services) -> None:
        self._services = services

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        # Writes that wait for a lock must not get a page refused.
        pool = self._services.pool if scope.get("method") == "GET" else self._services.write_pool
        if is_overloaded(pool) and scope["path"] not in NEVER_SHED:
            await asyncio.sleep(SHED_PAUSE_SECONDS)
            await send_problem(send, _OVERLOADED)
        else:
            await next_app(scope, receive, send)


class _OwnEncoding(str):
    """An encoding's name that equals no other. Litestar ignores a facade whose name equals "gzip"."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


class IsalGzip:
    """Litestar's compression facade over ISA-L, which takes a quarter of zlib's time."""

    encoding: ClassVar[str] = _OwnEncoding("gzip")

    def __init__(self, buffer: BytesIO, compression_encoding: str, config: CompressionConfig) -> None:
        self._buffer = buffer
        self._compressor = isal_zlib.compressobj(GZIP_LEVEL, wbits=GZIP_WBITS)

    def write(self, body: bytes) -> None:
        self._buffer.write(self._compressor.compress(body))

    def close(self) -> None:
        self._buffer.write(self._compressor.flush())


class ConditionalReplies(ASGIMiddleware):
    """Gives JSON replies their cache headers and an ETag, and answers 304 if the client has that tag."""

    scopes = (ScopeType.HTTP,)

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        held: HTTPResponseStartEvent | None = None

        async def tagging(message: Message) -> None:
            nonlocal held
            if message["type"] == "http.response.start":
                headers = dict(message["headers"])
                if b"json" in headers.get(b"content-type", b""):
                    if b"cache-control" not in headers:
                        message["headers"] = [*message["headers"], CACHE_CONTROL]
                    if scope.get("method") == "GET" and message["status"] == HTTPStatus.OK:
                        held = message
                        return
            if held is not None and message["type"] == "http.response.body":
                if not message.get("more_body"):
                    tag = etag_of(message["body"])
                    held["headers"] = [*held["headers"], (b"etag", tag), (b"vary", b"Authorization")]
                    if is_offered(tag, Headers.from_scope(scope).get("if-none-match", "").encode("latin-1")):
                        held["status"], message["body"] = HTTPStatus.NOT_MODIFIED, b""
                        held["headers"] = [each for each in held["headers"] if b"content-" not in each[0]]
                await send(held)
                held = None
            await send(message)

        await next_app(scope, receive, tagging)


def etag_of(body: bytes) -> bytes:
    """Returns the tag of the bytes as sent, overlays included. It is weak, as the gzipped form shares it."""
    return b'W/"%b"' % hashlib.sha256(body).hexdigest()[:32].encode()


def is_offered(tag: bytes, if_none_match: bytes) -> bool:
    return any(each.strip().removeprefix(b"W/") in (tag[2:], b"*") for each in if_none_match.split(b","))


class EveryMethodAllowed(ASGIMiddleware):
    """Completes the answer to OPTIONS. Litestar names only the first method registered for a path."""

    scopes = (ScopeType.HTTP,)

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        async def completing(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableScopeHeaders(message)["allow"] = ", ".join(sorted(_methods(scope)))
            await send(message)

        await next_app(scope, receive, completing if scope.get("method") == "OPTIONS" else send)


def _methods(scope: Scope) -> set[str]:
    routes = (route for route in scope["litestar_app"].routes if isinstance(route, HTTPRoute))
    return {
        method for route in routes if route.path_format == scope["path_template"] for method in route.methods
    }


def cors_config(settings: Settings) -> CORSConfig | None:
    origins = [origin.rstrip("/") for origin in settings.cors_origins.replace(",", " ").split()]
    return CORSConfig(origins) if origins else None


def with_cors(app: ASGIApp, config: CORSConfig) -> ASGIApp:
    """Wraps the application in Starlette's CORS layer.

    Litestar's own replaces `Vary`, and leaves `Origin` out of it for a request without one, so a cached
    photo could then fail another origin's fetch.
    """
    layer = CORSMiddleware(
        cast(Any, app),
        allow_origins=config.allow_origins,
        allow_origin_regex=config.allowed_origins_regex.pattern,  # This admits https://*.example.com.
        allow_methods=["*"],
        allow_headers=["*"],
        allow_private_network=True,
        expose_headers=["ETag", "Retry-After"],
    )
    return cast(ASGIApp, layer)
