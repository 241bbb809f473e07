"""Helpers for building a request: ranges, query strings, and the codes of makes and models.

Each protocol has its own tables of codes, and a name that they lack is filtered locally. A make that a
platform splits or files under another (Geely, Maybach, Chevrolet in Korea) is left out, and so is such a
model, since one code would lose the rest of its cars. Only codes reach a request, never what a visitor typed.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from tazzz_assets.platforms.adapter import Advert, SearchTerms

_ADVERT_ID = re.compile("[0-9]{1,20}")


class SearchRange(NamedTuple):
    low: int | None
    high: int | None

    def written(self, separator: str, open_low: object = "", open_high: object = "") -> str | None:
        """Returns the range as a parameter's value, or None when both sides are open."""
        if self.low is None and self.high is None:
            return None
        return f"{self.low or open_low}{separator}{open_high if self.high is None else self.high}"


def span(low: Decimal | int | None, high: Decimal | int | None, unit: int = 1) -> SearchRange:
    """Returns the range in whole units, rounded outwards.

    A bound of 0 is left open, since some platforms read it so and some do not.
    """
    return SearchRange(
        math.floor(low / unit) if low is not None and low >= unit else None,
        math.ceil(high / unit) if high is not None and high > 0 else None,
    )


def wider_span(low: Decimal | int | None, high: Decimal | int | None, unit: int) -> SearchRange:
    """Returns a slightly wider range, for a platform that rounds its figures or excludes the bounds."""
    return span(None if low is None else low - 1, None if high is None else high + 1, unit)


def with_query(path: str, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value is not None}
    return f"{path}?{urlencode(given, quote_via=quote, doseq=True)}"


def is_advert_id(value: str) -> bool:
    """Tells whether a platform could know this id. An exported row without one has an id of our making."""
    return _ADVERT_ID.fullmatch(value) is not None


def advert_path(advert: Advert, form: re.Pattern[str]) -> str | None:
    """Returns the path of the advert's link, never its host, if it has that form and this advert's `id`."""
    try:
        found = form.fullmatch(urlsplit(advert.site_url or "").path)
    except ValueError:
        return None
    return found[0] if found and found["id"] == advert.source_id else None


def code_table(pairs: str) -> dict[str, str]:
    """Returns the codes by name, from a list such as `Land Rover 49, Lexus 52`."""
    parts = (pair.strip().rpartition(" ") for pair in pairs.split(","))
    return {name: code for name, _, code in parts}


def make_code(codes: Mapping[str, str], terms: SearchTerms) -> str | None:
    return _only_code(codes, (terms.make, *terms.make_spellings))


def model_code(codes_by_make: Mapping[str, Mapping[str, str]], terms: SearchTerms) -> str | None:
    make = make_code({name: name for name in codes_by_make}, terms)
    return _only_code(codes_by_make[make], (terms.model, *terms.model_spellings)) if make else None


def _only_code(codes: Mapping[str, str], spellings: Iterable[str | None]) -> str | None:
    """Returns the code that the spellings name, or None if they name several."""
    wanted = {_key(spelling) for spelling in spellings if spelling}
    found = {code for name, code in codes.items() if _key(name) in wanted}
    return found.pop() if len(found) == 1 else None


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
