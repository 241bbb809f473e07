"""The page as one document. Its style and script are inside it, and its policy allows only those two."""

import base64
import hashlib
import math
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from tazzz_assets.news.overview import Count, Overview

if TYPE_CHECKING:
    from jinja2 import Template

FOLDER = Path(__file__).parent
SOURCES_A_PAGE = 100
_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))


def render_page(overview: Overview, token: str, page: int, *, only_failing: bool) -> str:
    failing = [source for source in overview.sources if source.error_count or source.status == "dead"]
    listed = failing if only_failing else overview.sources
    pages = max(1, math.ceil(len(listed) / SOURCES_A_PAGE))
    page = min(page, pages)
    return _template().render(
        overview=overview,
        token=token,
        shown=listed[(page - 1) * SOURCES_A_PAGE : page * SOURCES_A_PAGE],
        failing_count=len(failing),
        only_failing=only_failing,
        page=page,
        pages=pages,
    )


@cache
def page_headers() -> dict[str, str]:
    policy = (
        f"default-src 'none'; style-src {_hash('page.css')}; script-src {_hash('page.js')}; img-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
    return {
        "Content-Security-Policy": policy,
        "X-Frame-Options": "DENY",
        "X-Content-Type-Options": "nosniff",
        # With no-referrer, a form's Origin would be null.
        "Referrer-Policy": "same-origin",
    }


@cache
def _template() -> "Template":
    import jinja2  # Here, so that the API starts without it.

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"span": _span, "utc": _utc, "host": _host, "figure": _figure}
    return environment.from_string(
        _text("page.html"), {"style": _text("page.css"), "script": _text("page.js")}
    )


@cache
def _text(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def _hash(name: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(_text(name).encode()).digest()).decode()}'"


def _span(moment: datetime, other: datetime) -> str:
    seconds = int(abs((moment - other).total_seconds()))
    return next((f"{seconds // size} {unit}" for unit, size in _UNITS if seconds >= size), f"{seconds} s")


def _utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _host(url: str) -> str:
    """No more of an address is shown: its user, path and query may each hold a key."""
    return urlsplit(url).hostname or ""


def _figure(count: Count) -> str:
    return f"≈{round(count.posts, -3):,}" if count.is_estimate else f"{count.posts:,}"
