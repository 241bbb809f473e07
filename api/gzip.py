"""Gzip for replies that are sent whole. ISA-L takes a quarter of zlib's time, which showed in every page."""

from isal import isal_zlib
from litestar.datastructures import Headers, MutableScopeHeaders
from litestar.enums import ScopeType
from litestar.middleware import ASGIMiddleware
from litestar.types import ASGIApp, HTTPResponseStartEvent, Message, Receive, Scope, Send

MIN_BYTES = 500
_GZIP_WBITS = 31


class WholeRepliesGzipped(ASGIMiddleware):
    scopes = (ScopeType.HTTP,)
    exclude_opt_key = "is_stream"

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        held: HTTPResponseStartEvent | None = None

        async def compressing(message: Message) -> None:
            nonlocal held
            if message["type"] == "http.response.start":
                held = message
                return
            if held is not None:
                if message["type"] == "http.response.body" and not message.get("more_body"):
                    message["body"] = _compressed(held, message["body"])
                await send(held)
                held = None
            await send(message)

        is_wanted = "gzip" in Headers.from_scope(scope).get("accept-encoding", "")
        await next_app(scope, receive, compressing if is_wanted else send)


def _compressed(start: HTTPResponseStartEvent, body: bytes) -> bytes:
    headers = MutableScopeHeaders(start)
    if len(body) < MIN_BYTES or "content-encoding" in headers or "image/" in headers.get("content-type", ""):
        return body
    packed = isal_zlib.compress(body, 1, _GZIP_WBITS)
    headers["content-length"] = str(len(packed))
    headers.add("content-encoding", "gzip")
    headers.extend_header_value("vary", "Accept-Encoding")
    return packed
