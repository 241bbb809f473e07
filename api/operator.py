"""The guard of the operator's routes: HTTP Basic, and no change at the bidding of another site."""

import base64
import hashlib
import hmac
import unicodedata
from typing import Any

from litestar.connection import ASGIConnection
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.openapi.spec import SecurityScheme

from resources.operator_login import OPERATOR_USER, operator_password
from resources.settings import Settings

OPERATOR_SCHEMES = {
    "operator": SecurityScheme(
        type="http", scheme="basic", description="The user `operator`, with the password that `up` shows."
    )
}
PAGE_TOKEN_HEADER = "X-Page-Token"
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="tazzz", charset="UTF-8"', "Cache-Control": "no-store"}
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


async def requires_operator(connection: ASGIConnection[Any, Any, Any, Any], _: object) -> None:
    settings = connection.app.state.settings
    # Before the login, or another site could make the browser ask for the password.
    if connection.scope.get("method") not in _SAFE_METHODS and _is_cross_site(connection, settings):
        raise PermissionDeniedException("The request came from another site's page.")
    login = _basic_login(connection.headers.get("authorization", ""))
    if not _is_same(login, f"{OPERATOR_USER}:{operator_password(settings)}"):
        raise NotAuthorizedException(
            "Log in as `operator`, with the password that `tazzz up` shows.", headers=_CHALLENGE
        )


def page_token(settings: Settings) -> str:
    """Known only to a page that was served to the operator."""
    return hmac.new(operator_password(settings).encode(), b"the operator's page", "sha256").hexdigest()


def _is_cross_site(connection: ASGIConnection[Any, Any, Any, Any], settings: Settings) -> bool:
    """A browser adds the password to any site's request by itself. CORS origins get no exception."""
    headers = connection.headers
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP a browser sends only Origin, and a proxy may have rewritten Host. curl sends neither.
    origin = headers.get("origin")
    if origin is None or origin.partition("://")[2].lower() == headers.get("host", "?").lower():
        return False
    return not _is_same(headers.get(PAGE_TOKEN_HEADER, ""), page_token(settings))


def _basic_login(authorization: str) -> str:
    scheme, _, encoded = authorization.partition(" ")
    try:
        login = base64.b64decode(encoded.strip(), validate=True) if scheme.lower() == "basic" else b""
    except ValueError:
        return ""
    try:
        return login.decode()
    except UnicodeDecodeError:
        return login.decode("latin-1")  # As older clients send it.


def _is_same(given: str, expected: str) -> bool:
    """In a time that tells neither the length nor the common start."""
    digests = (hashlib.sha256(unicodedata.normalize("NFC", each).encode()) for each in (given, expected))
    return hmac.compare_digest(*(each.digest() for each in digests))
