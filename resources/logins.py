"""The logins of the operator and the read-only UI, and the checks of a request's host, origin and login.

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
from pathlib import Path
from typing import Any, NamedTuple

from resources.files.home import generated_secret
from resources.guesses import Guesses
from resources.settings import Settings

SIGN_IN_PATH = "/login"
_SECRET_BYTES = 18
_SECRET_CHARS = 24  # The length of those bytes in base64.
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]+)?")


class Login(NamedTuple):
    user: str
    password: str
    is_generated: bool  # Or else a person chose the password, and it may be guessed.
    # It replaces the password in a sign-in link, and changes with it.
    link_key: str

    def sign_in_url(self, address: str) -> str:
        """Returns a link that signs a browser in by HTTP Basic. A cookie would go to every port."""
        return address.replace("://", f"://{self.user}:{self.link_key}@", 1) + SIGN_IN_PATH


def operator_login(settings: Settings) -> Login:
    return _login(settings.home, "operator", settings.operator_password, "operator_password")


def read_only_login(settings: Settings) -> Login:
    return _login(settings.home, "analyst", settings.read_only_ui_password, "read_only_ui_password")


def _login(home: Path, user: str, chosen_password: str | None, file_name: str) -> Login:
    password = chosen_password or generated_secret(home, file_name, _SECRET_BYTES)
    # Someone may have typed a password of their own into the file.
    is_generated = not chosen_password and len(password) == _SECRET_CHARS
    sign_in_key = generated_secret(home, "sign_in_key", _SECRET_BYTES)
    link_key = hmac.new(sign_in_key.encode(), f"{user}:{password}".encode(), "sha256")
    return Login(user, password, is_generated, link_key.hexdigest()[:32])


class AccessRefused(Exception):
    def __init__(self, status: HTTPStatus, reason: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(reason)
        self.status = status
        self.headers = {"Cache-Control": "no-store", **(headers or {})}


def require_own_host(headers: Mapping[str, str], settings: Settings, listening_host: str) -> None:
    """Refuses an unknown host name. Another site can point its name here, but cannot take an address."""
    names = {"localhost", listening_host.lower(), *settings.operator_hosts.split(",")}
    host = _HOST.fullmatch(headers.get("host", "").lower())
    if not (host and (host["name"] in names or _is_address(host["address"] or host["name"]))):
        raise AccessRefused(HTTPStatus.FORBIDDEN, "The request's Host is not in TAZZZ_OPERATOR_HOSTS.")


def require_own_origin(scope: Mapping[str, Any], headers: Mapping[str, str]) -> None:
    """Refuses a request from another site or port, unless it only follows a link to a page."""
    if site := headers.get("sec-fetch-site"):
        is_link = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
        is_allowed = site in ("same-origin", "none") or is_link
    else:
        # Over plain HTTP beyond loopback, and for a WebSocket, a browser sends only Origin. curl sends none.
        origin = headers.get("origin")
        is_allowed = origin is None or origin.partition("://")[2].lower() == headers["host"].lower()
    if not is_allowed:
        raise AccessRefused(HTTPStatus.FORBIDDEN, "The request came from another site's page.")


async def require_login(
    scope: Mapping[str, Any], headers: Mapping[str, str], login: Login, guesses: Guesses
) -> None:
    """Refuses a wrong login. A generated secret always gets in, so no stranger can lock its owner out."""
    given = _basic_login(headers.get("authorization", ""))
    if given is not None:
        has_password = is_same_secret(given, f"{login.user}:{login.password}")
        if is_same_secret(given, f"{login.user}:{login.link_key}") or (has_password and login.is_generated):
            return
        # Even the right password is refused, or a client that ignores the delays would guess at full speed.
        if not guesses.has_room(scope):
            reason = "Too many wrong passwords came from your address. A link from `tazzz login` still works."
            raise AccessRefused(HTTPStatus.TOO_MANY_REQUESTS, reason, {"Retry-After": "1"})
        if has_password:
            return
        await guesses.delay(scope, "password")
    raise AccessRefused(
        HTTPStatus.UNAUTHORIZED,
        f"Log in as `{login.user}`, or open the link that `tazzz up` or `tazzz login` shows.",
        {"WWW-Authenticate": 'Basic realm="tazzz", charset="UTF-8"'},
    )


def after_sign_in(headers: Mapping[str, str], path: str) -> str:
    """Returns where a sign-in link redirects. A bare path would keep the link's key in the URL."""
    return f"//{headers['host']}{path}"


def is_same_secret(given: str, expected: str) -> bool:
    """Compares two secrets in a time that reveals neither the length nor the common start."""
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
        return login.decode("latin-1")  # Older clients send this.
