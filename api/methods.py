"""The answer to OPTIONS. Litestar's own names only the first method that was registered for a path."""

from litestar.datastructures import MutableScopeHeaders
from litestar.enums import ScopeType
from litestar.middleware import ASGIMiddleware
from litestar.routes import HTTPRoute
from litestar.types import ASGIApp, Message, Receive, Scope, Send


class EveryMethodAllowed(ASGIMiddleware):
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
