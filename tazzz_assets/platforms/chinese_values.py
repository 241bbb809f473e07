"""Single values as Che168 and DongCheDi write them: text, figures in wan, dates and photo links."""

import re
import time
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from tazzz_assets.listings import values
from tazzz_assets.listings.codes import PriceKind, YearBasis
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.scripts import PRIVATE_USE

# Keyword arguments of `Listing` that are decided together.
Fields = dict[str, Any]

WAN = 10_000
CURRENCY = "CNY"

_NOT_STATED = frozenset({"未知", "暂无", "待查", "未上牌"})  # Unknown, none yet, unchecked, never registered.
_ON_REQUEST = "面议"
_LONGEST_FIGURE_CHARS = 60
_ID = re.compile(r"([1-9][0-9]{0,17})(?:[.,]0)?")  # A column with gaps comes back from pandas as floats.
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")
_YEAR_MONTH = re.compile(r"([12]\d{3})(?!\d)(?:[年/.-](\d\d?)(?!\d))?")
_LINK = re.compile(r"(?:https?:)?//(\S+)")


def plain(value: object) -> str | None:
    """One line of text; None if it is absent or written in the obfuscation font."""
    line = values.text(value) if isinstance(value, str | int | float) else None
    return None if line is None or line in _NOT_STATED or PRIVATE_USE.search(line) else line


def free_text(value: object) -> str | None:
    """A seller's text, with its line breaks."""
    return value.strip() if isinstance(value, str) and values.text(value) else None


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def optional_id(value: object) -> str | None:
    found = _ID.fullmatch(plain(value) or "")
    return found[1] if found else None


def trim_id(value: object) -> int | None:
    return int(optional_id(value) or 0) or None


def advert_id(value: object, field: str) -> str:
    found = optional_id(value)
    if found is None:
        raise BadListing(f"{field} is not an advert id: {value!r:.60}")
    return found


def figure(value: object, field: str) -> Decimal | None:
    """The number in `2.8万公里`, `0次` or `34,8`. Anything else that is readable is an error."""
    if isinstance(value, list | dict):
        raise BadListing(f"{field} is not a number: {value!r:.60}")
    line = plain(f"{value:f}" if isinstance(value, float) else value)
    if line is None:
        return None
    found = values.number(_DECIMAL_COMMA.sub(".", line)) if len(line) <= _LONGEST_FIGURE_CHARS else None
    if found is None:
        raise BadListing(f"{field} is not a number: {line!r:.60}")
    if found < 0:
        raise BadListing(f"{field} is negative: {line}")
    return found


def positive(value: object, field: str, times: int = 1) -> int | None:
    """A whole quantity for which the platforms write 0 when they do not know it."""
    return round((figure(value, field) or 0) * times) or None


def mileage_km(value: object, field: str) -> int | None:
    """Mileage is in wan, unless it is spelled out as `800公里`."""
    is_in_km = "公里" in str(value) and "万" not in str(value)
    return positive(value, field, 1 if is_in_km else WAN)


def owners_count(transfers: object, field: str) -> int | None:
    found = figure(transfers, field)
    return None if found is None else int(found) + 1


def price(value: object, field: str, yuan_per_unit: Decimal | int = WAN) -> Fields:
    if plain(value) == _ON_REQUEST:
        return {"price_kind": PriceKind.ON_REQUEST}
    found = figure(value, field)
    if found is None:
        return {}
    yuan = round(found * yuan_per_unit)
    if yuan == 0:
        return {"price_kind": PriceKind.PLACEHOLDER}
    return {"price_kind": PriceKind.SALE, "price_amount": Decimal(yuan), "price_currency": CURRENCY}


def registration(value: object, field: str) -> Fields:
    """First registration from `2023年02月`, `2020-01`, `2019/09`, `2025年`, or Excel's `Feb-23`."""
    line = plain(value)
    if line is None:
        return {}
    if found := _YEAR_MONTH.match(line):
        year, month = int(found[1]), int(found[2]) if found[2] else None
        if month is not None and not 1 <= month <= 12:
            raise BadListing(f"{field} has no such month: {line!r:.60}")
    else:
        try:
            year, month = time.strptime(line, "%b-%y")[:2]
        except ValueError:
            raise BadListing(f"{field} is not a date: {line!r:.60}") from None
    return {"year": year, "month": month, "year_basis": YearBasis.REGISTRATION}


def photos(links: Iterable[object]) -> list[str] | None:
    matches = (_LINK.fullmatch(plain(link) or "") for link in links)
    return list(dict.fromkeys(f"https://{found[1]}" for found in matches if found)) or None
