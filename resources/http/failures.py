"""A library's error as a failure that is safe to show."""

import os
import socket
import ssl
from collections.abc import Iterator

import httpx

from resources.http.replies import HttpFailure

CONNECT_TIMEOUT_SECONDS = 10.0


def failure_of_error(host: str, error: Exception, *, is_proxied: bool) -> HttpFailure:
    is_unreachable = isinstance(
        error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError | socket.gaierror
    )
    # A proxy answers 5xx when the server behind it is down, and passes that server's handshake through.
    is_beyond_proxy = (isinstance(error, httpx.ProxyError) and str(error).startswith("5")) or any(
        isinstance(link, ssl.SSLError) for link in _chain(error)
    )
    return HttpFailure(
        f"The request to {host} failed: {_cause(error)}.",
        is_passing=True,
        is_unreachable=is_unreachable,
        is_proxy_fault=is_proxied and is_unreachable and not is_beyond_proxy,
    )


def _chain(error: BaseException) -> Iterator[BaseException]:
    link: BaseException | None = error
    while link is not None:
        yield link
        link = link.exceptions[0] if isinstance(link, ExceptionGroup) else link.__cause__ or link.__context__


def _cause(error: BaseException) -> str:
    """In the system's words or ours, since the libraries' messages quote what was sent and received."""
    for link in _chain(error):
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted ({link.verify_message})"
        if isinstance(link, ssl.SSLError):
            return "no secure connection could be made"
        if isinstance(link, socket.gaierror):
            return "the name does not resolve"
        if isinstance(link, OSError) and link.errno:
            return os.strerror(link.errno).lower()
    if isinstance(error, httpx.ProxyError):
        return "the proxy refused it"
    if isinstance(error, httpx.ConnectTimeout):
        return f"no connection within {CONNECT_TIMEOUT_SECONDS:g} seconds"
    return "the reply broke off or was not HTTP"
