"""The guard of the operator's routes, and the route that a sign-in link opens."""

import hmac
from typing import Any

from litestar import Request, get
from litestar.connection import ASGIConnection
from litestar.exceptions import HTTPException
from litestar.openapi.spec import SecurityScheme
from litestar.response import Redirect

from resources.logins import (
    SIGN_IN_PATH,
    AccessRefused,
    after_sign_in,
    is_same_secret,
    operator_login,
    require_login,
    require_own_host,
    require_own_origin,
)
from resources.settings import Settings

OPERATOR_SCHEMES = {
    "operator": SecurityScheme(
        type="http", scheme="basic", description="The user `operator`, with the password that `up` shows."
    )
}
PAGE_TOKEN_HEADER = "X-Page-Token"


async def requires_operator(connection: ASGIConnection[Any, Any, Any, Any], _: object) -> None:
    """CORS origins get no exception. The login comes last, or another site could have the browser ask."""
    state, headers = connection.app.state, connection.headers
    try:
        require_own_host(headers, state.settings, state.settings.api_host)
        # Behind a proxy that rewrites Host, only the token tells the page's own requests.
        if not is_same_secret(headers.get(PAGE_TOKEN_HEADER, ""), page_token(state.settings)):
            require_own_origin(connection.scope, headers)
        await require_login(connection.scope, headers, operator_login(state.settings), state.guesses)
    except AccessRefused as refusal:
        raise HTTPException(str(refusal), status_code=refusal.status, headers=refusal.headers) from refusal


def page_token(settings: Settings) -> str:
    """Known only to a page that was served to the operator. A password alone does not give it."""
    return hmac.new(operator_login(settings).link_key.encode(), b"the operator's page", "sha256").hexdigest()


@get(SIGN_IN_PATH, guards=[requires_operator], include_in_schema=False)
async def sign_in(request: Request[Any, Any, Any]) -> Redirect:
    return Redirect(after_sign_in(request.headers, "/crawlers"))
