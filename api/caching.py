"""ETags and cache headers for JSON replies. The tag is of the bytes as sent, so it covers the overlays."""

import hashlib
from http import HTTPStatus

from litestar.datastructures import Headers, MutableScopeHeaders
from litestar.enums import ScopeType
from litestar.middleware import ASGIMiddleware
from litestar.types import ASGIApp, HTTPResponseStartEvent, Message, Receive, Scope, Send


class ConditionalReplies(ASGIMiddleware):
    scopes = (ScopeType.HTTP,)

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        held: HTTPResponseStartEvent | None = None

        async def tagging(message: Message) -> None:
            nonlocal held
            if message["type"] == "http.response.start" and _is_json(message):
                # A reply may hold one visitor's overlays, so no shared cache may keep any.
                MutableScopeHeaders(message).setdefault("cache-control", "private, no-cache")
                if scope.get("method") == "GET" and message["status"] == HTTPStatus.OK:
                    held = message
                    return
            if held is not None and message["type"] == "http.response.body":
                if not message.get("more_body") and _is_known(scope, _tag(held, message["body"])):
                    held["status"], message["body"] = HTTPStatus.NOT_MODIFIED, b""
                    held["headers"] = [
                        pair for pair in held["headers"] if not pair[0].startswith(b"content-")
                    ]
                await send(held)
                held = None
            await send(message)

        await next_app(scope, receive, tagging)


def _is_json(start: HTTPResponseStartEvent) -> bool:
    return any(name == b"content-type" and b"json" in value for name, value in start["headers"])


def _tag(start: HTTPResponseStartEvent, body: bytes) -> str:
    """Weak, because the compressed form has the same tag."""
    tag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    headers = MutableScopeHeaders(start)
    headers["etag"] = f"W/{tag}"
    headers.extend_header_value("vary", "Authorization")
    return tag


def _is_known(scope: Scope, tag: str) -> bool:
    offered = Headers.from_scope(scope).get("if-none-match", "")
    return any(each.strip().removeprefix("W/") in (tag, "*") for each in offered.split(","))
