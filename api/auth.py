"""Who is asking. A token that is sent must be good, on public routes too."""

from typing import Any

from jwt import ExpiredSignatureError
from litestar import Request
from litestar.exceptions import NotAuthorizedException
from litestar.openapi.spec import SecurityScheme
from litestar.types import Scope

from tazzz_assets.audience.visitors.tokens import BadToken, user_of

BEARER_SCHEMES = {
    "visitor": SecurityScheme(
        type="http",
        scheme="bearer",
        bearer_format="JWT",
        description="A visitor's token, from the site's login or from `tazzz token USER`.",
    )
}


class WrongKey(NotAuthorizedException):
    pass


async def slow_down_guess(error: Exception, scope: Scope) -> None:
    """Holds back the answer to a wrong key or token. It runs after an error, so no good request pays."""
    guesses, cause = scope["litestar_app"].state.guesses, error.__cause__
    if isinstance(error, WrongKey):
        await guesses.delay(scope, "key")
    # An expired token had the right signature, and its visitor only needs a new one.
    elif isinstance(cause, BadToken) and not isinstance(cause.__cause__, ExpiredSignatureError):
        await guesses.delay(scope, "token")


def visitor_id(request: Request[Any, Any, Any]) -> str | None:
    # Another scheme is no token: a browser sends the operator's Basic password to every route.
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return None
    if "visitor_id" not in request.state:
        try:
            request.state.visitor_id = user_of(request.app.state.settings, token.strip())
        except BadToken as error:
            challenge = {"WWW-Authenticate": 'Bearer error="invalid_token"'}
            raise NotAuthorizedException(str(error), headers=challenge) from error
    return str(request.state.visitor_id)


def required_visitor_id(request: Request[Any, Any, Any]) -> str:
    visitor = visitor_id(request)
    if visitor is None:
        raise NotAuthorizedException(
            "Send a visitor's token as `Authorization: Bearer …`.", headers={"WWW-Authenticate": "Bearer"}
        )
    return visitor
