"""Reading single values as platforms write them. What is absent or unreadable is None."""

import hashlib
import re
import unicodedata
from decimal import Decimal
from typing import Any

from tazzz_assets.listings.scripts import PRIVATE_USE

ROW_ID_PREFIX = "row-"

_ABSENT = frozenset({"", "-", "--", "—", "$undefined", "null", "None", "nan", "NaN"})
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?(?P<exponent>\d+))?")
_MAX_EXPONENT_DIGITS = 2  # Writing out `1e999999999` would take minutes.
_MAX_NUMBER_CHARS = 400  # And so would rounding a million digits.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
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


def usual_characters(line: str) -> str:
    """With accents composed and full-width forms narrowed. Unlike NFKC, it keeps `№` and `³`."""
    return line if line.isascii() else unicodedata.normalize("NFC", line.translate(_FULL_WIDTH))


def number(value: object) -> Decimal | None:
    """The first number in `2.8万公里`, `93 000 км`, `124,413km` or `3.48E+01`: a dot is the decimal mark.

    A private-use character stands for a digit that we cannot read, so it spoils the whole value.
    """
    line = text(value)
    if line is None or PRIVATE_USE.search(line):
        return None
    found = _NUMBER.search(_GROUPING.sub("", usual_characters(line)))
    if (
        found is None
        or len(found[0]) > _MAX_NUMBER_CHARS
        or len(found["exponent"] or "") > _MAX_EXPONENT_DIGITS
    ):
        return None
    # Written out, so that `3E+05` gives the same stable id as `300000`.
    return Decimal(f"{Decimal(found.group()):f}")


def whole(value: object, times: int = 1) -> int | None:
    """`number(value) * times`, rounded. Zero stays zero; add `or None` where it means "not given"."""
    found = number(value)
    return None if found is None else round(found * times)


def stable_id(*identity: object) -> str:
    """An id for a row that has none. Stored cars depend on it, so the recipe must never change."""
    parts = "\x1f".join("" if part is None else str(part) for part in identity)
    return ROW_ID_PREFIX + hashlib.sha256(parts.encode(errors="replace")).hexdigest()[:20]
