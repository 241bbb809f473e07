"""The outcomes of a request: a reply of bounded size, or a failure whose message is safe to show."""

import os
import socket
import ssl
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from resources.errors import OperatorError

CONNECT_TIMEOUT_SECONDS = 10.0
LONGEST_RETRY_AFTER_SECONDS = 24 * 3600.0
ACCEPTED_ENCODING = "gzip"
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes
    url: httpx.URL | None = None  # The redirects ended here.
    has_moved_permanently: bool = False  # There were redirects, and each was a 301 or a 308.


class HttpFailure(OperatorError):
    """A request failed.

    The message names the host and the cause, never a path, a header or a body, which may hold secrets.
    """

    def __init__(
        self,
        message: str,
        *,
        is_transient: bool = False,
        is_unreachable: bool = False,
        status: int | None = None,
        retry_after_seconds: float | None = None,
        is_proxy_fault: bool = False,
        reply: Reply | None = None,
    ) -> None:
        super().__init__(message)
        self.is_transient = is_transient  # The same request may succeed later.
        self.is_unreachable = is_unreachable  # No connection was made, so any other request would fail too.
        self.status = status
        self.retry_after_seconds = retry_after_seconds
        self.is_proxy_fault = is_proxy_fault  # The proxy is down or refused us; the server saw nothing.
        self.reply = reply  # An error status has one. Its body is read only if that was asked for.


class NotPublic(HttpFailure):
    """The request was restricted to public addresses, and a host on its way has another."""


def host_of(url: httpx.URL) -> str:
    """Returns the host, with the port unless that is the scheme's default."""
    return url.netloc.decode("ascii")


def failure_of_status(url: httpx.URL, reply: Reply) -> HttpFailure:
    answer = f"{reply.status} {httpx.codes.get_reason_phrase(reply.status)}".strip()
    return HttpFailure(
        f"{host_of(url)} answered {answer}.",
        is_transient=reply.status in (408, 425, 429) or (reply.status >= 500 and reply.status != 501),
        status=reply.status,
        retry_after_seconds=_retry_after_seconds(reply.headers.get("retry-after", "")),
        reply=reply,
    )


def _retry_after_seconds(value: str) -> float | None:
    try:
        if value.isdecimal():
            seconds = float(value)
        else:
            moment = parsedate_to_datetime(value)
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), LONGEST_RETRY_AFTER_SECONDS)


async def read_body(url: httpx.URL, response: httpx.Response, max_bytes: int) -> bytes:
    too_large = HttpFailure(f"The reply of {host_of(url)} is over the limit of {max_bytes:,} bytes.")
    if int(response.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    received = bytearray()
    async for chunk in response.aiter_raw():
        received += chunk
        if len(received) > max_bytes:
            raise too_large
    body = bytes(received)
    if body and response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate"):
        body = _inflate(url, body, max_bytes + 1)
    if len(body) > max_bytes:
        raise too_large
    return body


def _inflate(url: httpx.URL, packed: bytes, max_bytes: int) -> bytes:
    """Decompresses at most `max_bytes`. In httpx's decoders, a chunk may grow a thousandfold unchecked."""
    damaged = HttpFailure(f"The compressed reply of {host_of(url)} is damaged.", is_transient=True)
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        body = inflater.decompress(packed, max_bytes)
    except zlib.error:
        raise damaged from None
    if not inflater.eof and len(body) < max_bytes:
        raise damaged
    return body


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
        is_transient=True,
        is_unreachable=is_unreachable,
        is_proxy_fault=is_proxied and is_unreachable and not is_beyond_proxy,
    )


def _chain(error: BaseException) -> Iterator[BaseException]:
    link: BaseException | None = error
    while link is not None:
        yield link
        link = link.exceptions[0] if isinstance(link, ExceptionGroup) else link.__cause__ or link.__context__


def _cause(error: BaseException) -> str:
    """Describes the error without the libraries' messages, which quote what was sent and received."""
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
