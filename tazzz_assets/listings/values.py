"""Reading single values as platforms write them. What is absent or unreadable is None."""

import hashlib
import re
from decimal import Decimal
from typing import Any

from tazzz_assets.listings.scripts import PRIVATE_USE

_ABSENT = frozenset({"", "-", "--", "—", "$undefined", "null", "None", "nan", "NaN"})
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_GROUPING = re.compile(r"(?<=\d)[\s,](?=\d{3}(?!\d))")


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path in nested JSON, or None where the path breaks off."""
    for step in path:
        try:
            value = value[step]
        except (KeyError, IndexError, TypeError):
            return None
    return value


def text(value: object) -> str | None:
    """One line of text with single spaces."""
    if value is None:
        return None
    line = " ".join(str(value).split())
    return None if line in _ABSENT else line


def number(value: object) -> Decimal | None:
    """The first number in `2.8万公里`, `93 000 км` or `124,413km`: a dot is the decimal mark.

    A private-use character stands for a digit that we cannot read, so it spoils the whole value.
    """
    line = text(value)
    if line is None or PRIVATE_USE.search(line):
        return None
    found = _NUMBER.search(_GROUPING.sub("", line))
    return Decimal(found.group()) if found else None


def whole(value: object, times: int = 1) -> int | None:
    """`number(value) * times`, rounded. Zero stays zero; add `or None` where it means "not given"."""
    found = number(value)
    return None if found is None else round(found * times)


def stable_id(*identity: object) -> str:
    """An id for a row that has none. Stored cars depend on it, so the recipe must never change."""
    parts = "\x1f".join("" if part is None else str(part) for part in identity)
    return "row-" + hashlib.sha256(parts.encode(errors="replace")).hexdigest()[:20]
