"""Who is asking. A token that is sent must be good, on public routes too."""

from typing import Any

from litestar import Request
from litestar.exceptions import NotAuthorizedException
from litestar.openapi.spec import SecurityScheme

from tazzz_assets.visitors.tokens import BadToken, user_of

BEARER_SCHEMES = {
    "visitor": SecurityScheme(
        type="http",
        scheme="bearer",
        bearer_format="JWT",
        description="A visitor's token, from the site's login or from `tazzz token USER`.",
    )
}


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
