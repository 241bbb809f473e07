"""Sends a search's events over Socket.IO. Each worker follows the database, so workers share no broker."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import Any

import msgspec
import socketio  # type: ignore[import-untyped]
from engineio.packet import NOOP, Packet  # type: ignore[import-untyped]
from litestar import asgi
from litestar.config.cors import CORSConfig
from litestar.handlers import ASGIRouteHandler
from litestar.types import Receive, Scope, Send

from api.auth import bearer_token, slow_down_guess, visitor_of
from api.errors import problem_of
from api.middleware import UNCOMPRESSED
from api.services import Services
from api.streams.messages import STALL_SECONDS, EventReader, parse_last_event
from resources.files.disk import KB
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.catalog.filters import Text
from tazzz_assets.catalog.parameters import BadParameter, clean_parameters, explain_error, field_schemas
from tazzz_assets.search.sessions.watching import SessionCursor

# The library's queue has no bound of its own, and its Python client refuses a poll of over 16 packets.
MAX_QUEUED_PACKETS = 8
MAX_MESSAGE_BYTES = 16 * KB


class Subscription(msgspec.Struct):
    id: str
    last_event_id: int | str | None = None
    token: str | None = None
    delivery_city: Text | None = None


_SCHEMAS = field_schemas(Subscription)


class SearchSockets:
    def __init__(self, services: Services, cors: CORSConfig | None) -> None:
        self._services = services
        self._cors = cors
        self._streams: dict[str, dict[str, asyncio.Task[None]]] = {}
        self._server = socketio.AsyncServer(
            async_mode="asgi",
            # The requests of one polling client would reach different workers.
            transports=["websocket"] if services.settings.api_workers > 1 else ["polling", "websocket"],
            cors_allowed_origins=self._is_allowed,
            cors_credentials=False,
            max_http_buffer_size=MAX_MESSAGE_BYTES,
            async_handlers=False,
        )
        self._server.on("subscribe", self._subscribe)
        self._server.on("unsubscribe", self._unsubscribe)
        self._server.on("disconnect", self._disconnect)

    def route(self) -> ASGIRouteHandler:
        @asgi("/socket.io", is_mount=True, copy_scope=True, opt=UNCOMPRESSED)
        async def serve(scope: Scope, receive: Receive, send: Send) -> None:
            # ASGI wants lower-case names, and the CORS layer would repeat a header that it does not find.
            async def lowering(message: Any) -> None:
                if "headers" in message:
                    message["headers"] = [(name.lower(), value) for name, value in message["headers"]]
                await send(message)

            await self._server.handle_request(scope, receive, lowering)

        return serve

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        closing = asyncio.create_task(self._close_when_stopping())
        try:
            yield
        finally:
            self._services.watcher.stop()
            await closing
            await self._server.shutdown()

    async def _close_when_stopping(self) -> None:
        """Closes the transports, as a long poll would delay the exit. Clients then reconnect."""
        await self._services.watcher.stopping.wait()
        for connection in list(self._server.eio.sockets.values()):
            await connection.close(wait=False)

    def _is_allowed(self, origin: str | None, environ: dict[str, Any]) -> bool:
        is_own = (origin or "").partition("://")[2] == environ.get("HTTP_HOST")
        return is_own or bool(origin and self._cors and self._cors.is_origin_allowed(origin))

    async def _subscribe(self, sid: str, given: object = None, *_: object) -> dict[str, Any]:
        """Starts a stream. Returns `{"ok": true}` or the problem, which is also sent as an event."""
        try:
            wanted = _read_subscription(given)
            events = EventReader(self._services, self._reader(sid, wanted), wanted.id)
            cursor = await self._services.watcher.find(wanted.id)
            after = parse_last_event(wanted.last_event_id, cursor)
            await self._unsubscribe(sid, given)
            slot = ExitStack()
            slot.enter_context(self._services.watcher.stream_slot())
        except Exception as error:
            if environ := self._server.get_environ(sid):
                await slow_down_guess(error, environ["asgi.scope"])
            return await self._report(sid, error)
        task = asyncio.create_task(self._stream(sid, events, cursor, after))
        task.add_done_callback(lambda _: slot.close())
        if self._server.manager.is_connected(sid, "/"):
            self._streams.setdefault(sid, {})[wanted.id] = task
        else:
            task.cancel()
        return {"ok": True}

    async def _unsubscribe(self, sid: str, given: object = None, *_: object) -> None:
        key = given.get("id") if isinstance(given, dict) else None
        if task := self._streams.get(sid, {}).pop(str(key), None):
            task.cancel()
            await asyncio.wait([task])

    async def _disconnect(self, sid: str, reason: str) -> None:
        for task in self._streams.pop(sid, {}).values():
            task.cancel()
        # The library would leave the client's last poll open until it times out.
        if connection := self._connection(sid):
            connection.queue.put_nowait(Packet(NOOP))

    def _connection(self, sid: str) -> Any:
        return self._server.eio.sockets.get(self._server.manager.eio_sid_from_sid(sid, "/"))

    def _reader(self, sid: str, wanted: Subscription) -> Reader:
        token = wanted.token or bearer_token(self._server.get_environ(sid).get("HTTP_AUTHORIZATION", ""))
        city = clean_parameters({"delivery_city": wanted.delivery_city}, _SCHEMAS).get("delivery_city")
        return Reader(visitor_of(token or None, self._services.settings), city)

    async def _stream(self, sid: str, events: EventReader, cursor: SessionCursor, after: int) -> None:
        connection = self._connection(sid)
        try:
            async for batch in events.batches(cursor, after):
                for message in batch:
                    async with asyncio.timeout(STALL_SECONDS):
                        while connection.queue.qsize() >= MAX_QUEUED_PACKETS:
                            await connection.queue.join()
                    await self._server.emit(message.kind, msgspec.json.decode(message.data), to=sid)
        except TimeoutError:
            await connection.close(wait=False)
        except Exception as error:
            await self._report(sid, error)

    async def _report(self, sid: str, error: Exception) -> dict[str, Any]:
        problem = {"ok": False} | msgspec.to_builtins(problem_of(error, "/socket.io").content)
        await self._server.emit("problem", problem, to=sid)
        return dict(problem)


def _read_subscription(given: object) -> Subscription:
    try:
        return msgspec.convert(given, Subscription)
    except msgspec.ValidationError as error:
        shapeless = BadParameter("subscribe", 'expected {"id": "…"}')
        raise explain_error(str(error), _SCHEMAS) or shapeless from None
