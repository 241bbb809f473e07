"""The parts of a request that all platforms share."""

import math
import re
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from tazzz_assets.platforms.adapter import Advert

_ADVERT_ID = re.compile("[0-9]{1,20}")


class SearchRange(NamedTuple):
    low: int | None
    high: int | None

    def written(self, separator: str, open_low: object = "", open_high: object = "") -> str | None:
        """None when both sides are open."""
        if self.low is None and self.high is None:
            return None
        return f"{self.low or open_low}{separator}{open_high if self.high is None else self.high}"


def span(low: Decimal | int | None, high: Decimal | int | None, unit: int = 1) -> SearchRange:
    """In whole units, rounded outwards. A bound of 0 is none: some platforms read it so, and some do not."""
    return SearchRange(
        math.floor(low / unit) if low is not None and low >= unit else None,
        math.ceil(high / unit) if high is not None and high > 0 else None,
    )


def wider_span(low: Decimal | int | None, high: Decimal | int | None, unit: int) -> SearchRange:
    """For a platform that shows rounded figures, or may leave out the bounds themselves."""
    return span(None if low is None else low - 1, None if high is None else high + 1, unit)


def with_query(path: str, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value is not None}
    return f"{path}?{urlencode(given, quote_via=quote, doseq=True)}"


def is_advert_id(value: str) -> bool:
    """An exported row without an id has one of our own making, which no platform knows."""
    return _ADVERT_ID.fullmatch(value) is not None


def advert_path(advert: Advert, form: re.Pattern[str]) -> str | None:
    """The path of the advert's link, if it has that form and its `id` is this advert's. Never its host."""
    try:
        found = form.fullmatch(urlsplit(advert.site_url or "").path)
    except ValueError:
        return None
    return found[0] if found and found["id"] == advert.source_id else None
