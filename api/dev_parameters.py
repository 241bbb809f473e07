"""Query parameters of the routes that follow the log of changes, read by the rules of GET /cars."""

import re
from typing import Any

from litestar import Request

from api.cards import every_parameter
from tazzz_assets.catalog.query import BadParameter


def own_parameters(request: Request[Any, Any, Any], *names: str) -> dict[str, list[str]]:
    given: dict[str, list[str]] = {name: [] for name in names}
    for name, text in every_parameter(request):
        if name in given:
            if "\0" in text:
                raise BadParameter(name, "holds a NUL character")
            given[name].append(text.strip())
        elif not name.startswith("_"):
            raise BadParameter(name[:50], f"no such parameter; use {', '.join(names)}")
    return given


def single(given: dict[str, list[str]], name: str) -> str | None:
    values = set(given[name]) - {""}
    if len(values) > 1:
        raise BadParameter(name, "is given more than once")
    return next(iter(values), None)


def parse_limit(text: str | None, default: int, maximum: int) -> int:
    if text is None:
        return default
    if not re.fullmatch("[0-9]{1,9}", text) or not 1 <= int(text) <= maximum:
        raise BadParameter("limit", f"expected an integer from 1 to {maximum}")
    return int(text)
