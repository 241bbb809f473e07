"""Messages as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from litestar.enums import ScopeType
from litestar.middleware import ASGIMiddleware
from litestar.response import Stream
from litestar.types import ASGIApp, Receive, Scope, Send
from litestar.types import Message as ASGIMessage

from api.searches.messages import STALL_SECONDS, Message

MEDIA_TYPE = "text/event-stream"
# X-Accel-Buffering tells nginx to pass each event on at once.
HEADERS = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}


class StreamLimits(ASGIMiddleware):
    """Holds one of the process's slots for the life of the reply, and takes it from a client that stalls."""

    scopes = (ScopeType.HTTP,)

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        patience = asyncio.timeout(None)

        async def send_in_time(message: ASGIMessage) -> None:
            patience.reschedule(asyncio.get_running_loop().time() + STALL_SECONDS)
            await send(message)
            patience.reschedule(None)

        with scope["litestar_app"].state.watcher.stream_slot(), suppress(TimeoutError):
            async with patience:
                await next_app(scope, receive, send_in_time)


def event_stream(batches: AsyncIterator[list[Message]]) -> Stream:
    """Not Litestar's ServerSentEvent, which writes once an event: a page of cards goes in one write."""

    async def chunks() -> AsyncIterator[bytes]:
        async for batch in batches:
            yield b"".join(map(_framed, batch)) or b":\n"

    return Stream(chunks(), media_type=MEDIA_TYPE, headers=HEADERS)


def _framed(message: Message) -> bytes:
    number = b"" if message.number is None else b"id: %d\n" % message.number
    # JSON has line breaks only between its tokens, as in a stored card that was edited by hand.
    return b"%bevent: %b\ndata: %b\n\n" % (
        number,
        message.kind.encode(),
        message.data.translate(None, b"\r\n"),
    )
