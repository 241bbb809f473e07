"""What a request ends in: a reply of bounded size, or a failure."""

import zlib
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from resources.errors import OperatorError

LONGEST_RETRY_AFTER_SECONDS = 24 * 3600.0
ACCEPTED_ENCODING = "gzip"
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes
    url: httpx.URL | None = None  # Where the redirects ended.
    has_moved_permanently: bool = False  # There were redirects, and each was a 301 or a 308.


class HttpFailure(OperatorError):
    """The message names the host and the cause, never a path, a header or a body: they may hold secrets."""

    def __init__(
        self,
        message: str,
        *,
        is_passing: bool = False,
        is_unreachable: bool = False,
        status: int | None = None,
        retry_after_seconds: float | None = None,
        is_proxy_fault: bool = False,
        reply: Reply | None = None,
    ) -> None:
        super().__init__(message)
        self.is_passing = is_passing  # The same request may succeed later.
        self.is_unreachable = is_unreachable  # No connection was made, so any other request would fail too.
        self.status = status
        self.retry_after_seconds = retry_after_seconds
        self.is_proxy_fault = is_proxy_fault  # The proxy is down or refused us; the server saw nothing.
        self.reply = reply  # Of an error status. Its body is empty unless that was asked for.


class NotPublic(HttpFailure):
    """The request was restricted to public addresses, and a host on its way has another."""


def host_of(url: httpx.URL) -> str:
    """With the port, unless that is the scheme's own."""
    return url.netloc.decode("ascii")


def failure_of_status(url: httpx.URL, reply: Reply) -> HttpFailure:
    answer = f"{reply.status} {httpx.codes.get_reason_phrase(reply.status)}".strip()
    return HttpFailure(
        f"{host_of(url)} answered {answer}.",
        is_passing=reply.status in (408, 425, 429) or (reply.status >= 500 and reply.status != 501),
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
    """httpx's own decoders have no bound: one chunk may grow a thousandfold before anyone can count it."""
    damaged = HttpFailure(f"The compressed reply of {host_of(url)} is damaged.", is_passing=True)
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        body = inflater.decompress(packed, max_bytes)
    except zlib.error:
        raise damaged from None
    if not inflater.eof and len(body) < max_bytes:
        raise damaged
    return body
