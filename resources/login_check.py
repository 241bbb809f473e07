"""Whether a request may reach the operator's pages or a Dagster UI: its host, its origin, its login.

A browser adds a login that it remembers to any site's request by itself, so the login alone proves little.
"""

import base64
import hashlib
import hmac
import re
import unicodedata
from collections.abc import Mapping
from http import HTTPStatus
from ipaddress import ip_address
from typing import Any

from resources.guesses import Guesses
from resources.operator_login import Login
from resources.settings import Settings

_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]+)?")


class Refused(Exception):
    def __init__(self, status: HTTPStatus, reason: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(reason)
        self.status = status
        self.headers = {"Cache-Control": "no-store", **(headers or {})}


def require_own_host(headers: Mapping[str, str], settings: Settings, listening_host: str) -> None:
    """Another site can point its own name at this machine, but it cannot take over an address."""
    names = {"localhost", listening_host.lower(), *settings.operator_hosts.split(",")}
    host = _HOST.fullmatch(headers.get("host", "").lower())
    if not (host and (host["name"] in names or _is_address(host["address"] or host["name"]))):
        raise Refused(HTTPStatus.FORBIDDEN, "The request's Host is not in TAZZZ_OPERATOR_HOSTS.")


def require_own_origin(scope: Mapping[str, Any], headers: Mapping[str, str]) -> None:
    """Another site may link to a page, and do nothing else. Another port is another site."""
    if site := headers.get("sec-fetch-site"):
        is_link = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
        is_allowed = site in ("same-origin", "none") or is_link
    else:
        # Over plain HTTP beyond loopback, and for a WebSocket, a browser sends only Origin. curl sends none.
        origin = headers.get("origin")
        is_allowed = origin is None or origin.partition("://")[2].lower() == headers["host"].lower()
    if not is_allowed:
        raise Refused(HTTPStatus.FORBIDDEN, "The request came from another site's page.")


async def require_login(
    scope: Mapping[str, Any], headers: Mapping[str, str], login: Login, guesses: Guesses
) -> None:
    """What tazzz generated cannot be guessed and always gets in, so no stranger can lock its owner out."""
    given = _basic_login(headers.get("authorization", ""))
    if given is not None:
        has_password = is_same_secret(given, f"{login.user}:{login.password}")
        if is_same_secret(given, f"{login.user}:{login.link_key}") or (has_password and login.is_generated):
            return
        # The right one too, or a client that does not wait for its answers would guess at full speed.
        if not guesses.has_room(scope):
            reason = "Too many wrong passwords came from your address. A link from `tazzz login` still works."
            raise Refused(HTTPStatus.TOO_MANY_REQUESTS, reason, {"Retry-After": "1"})
        if has_password:
            return
        await guesses.delay(scope, "password")
    raise Refused(
        HTTPStatus.UNAUTHORIZED,
        f"Log in as `{login.user}`, or open the link that `tazzz up` or `tazzz login` shows.",
        {"WWW-Authenticate": 'Basic realm="tazzz", charset="UTF-8"'},
    )


def after_sign_in(headers: Mapping[str, str], path: str) -> str:
    """Where a sign-in link leads. With the host, since a bare path would keep the link's key in the URL."""
    return f"//{headers['host']}{path}"


def is_same_secret(given: str, expected: str) -> bool:
    """Compares in a time that tells neither the length nor the common start."""
    digests = (hashlib.sha256(unicodedata.normalize("NFC", each).encode()) for each in (given, expected))
    return hmac.compare_digest(*(each.digest() for each in digests))


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _basic_login(authorization: str) -> str | None:
    scheme, _, encoded = authorization.partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        login = base64.b64decode(encoded.strip(), validate=True)
    except ValueError:
        return ""
    try:
        return login.decode()
    except UnicodeDecodeError:
        return login.decode("latin-1")  # As older clients send it.
