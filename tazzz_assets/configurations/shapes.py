"""Telling the two sites' sheets apart, and reading JSON whose shape nobody promised."""

import re
from enum import StrEnum
from typing import Any

import msgspec

MASK = "□"  # Stands for words that Autohome replaced with an empty tag.

_MASKED = re.compile(r"(?:<span[^<>]{0,200}hs_kw[^<>]{0,200}>\s*</span>)+")
_BREAK = re.compile(r"<br\s*/?>")
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,500}>")


class Source(StrEnum):
    """Whose sheet it is. The two number their trims apart, so one id may mean two cars."""

    DONGCHEDI = "dongchedi"
    AUTOHOME = "autohome"


class BadSheet(ValueError):
    """The value has neither site's shape."""


def source_of(config: Any) -> Source:
    if isinstance(config, dict):
        if isinstance(config.get("info"), dict):
            return Source.DONGCHEDI
        if isinstance(config.get("paramtypeitems"), list):
            return Source.AUTOHOME
    raise BadSheet("it has neither DongCheDi's `info` nor Autohome's `paramtypeitems`")


def parsed(column: Any) -> Any:
    """A Russian copy is seldom needed, so it may come as `Raw`."""
    return msgspec.json.decode(column) if type(column) is msgspec.Raw else column


def objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def text(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) is int:
        return f"{value}"
    # A tool may have turned the code 1 into 1.0.
    return str(value).removesuffix(".0") if type(value) is float else ""


def unmarked(value: Any) -> str:
    """Autohome's text without its markup, and with `MASK` for each run of masked words."""
    line = text(value).replace("&nbsp;", " ").replace("&amp;", "&")
    if "<" in line:
        line = _TAG.sub("", _BREAK.sub("\n", _MASKED.sub(MASK, line)))
    return line.strip()
