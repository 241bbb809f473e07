"""Numbers as people and spreadsheets write them. A value that could mean two things is refused."""

import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal

from tazzz_assets.ingest.plain_table.units import CURRENCIES, Unit, unit_of
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.validation import BOUNDS

_MAX_CHARS = 60
_QUANTITY = re.compile(
    r"(?P<before>[^\d.,+\-−(<>]*)(?P<sign>[-−+]?)(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?)"
    r"(?P<exponent>[eE][-+]?\d{1,2})?(?P<after>[^-+−–—/<>%]*|[.,]-\D*)",
    re.ASCII,
)
_PLAIN = re.compile(r"(\d*)(?:[.,](\d+))?")
# Groups of three, or of two before the last as in India.
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,'’ ])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?")
_ONE_MARK = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MONEY = frozenset(CURRENCIES.values())


def read_quantity(cell: str, heading_unit: Unit, measures: Collection[str]) -> tuple[Decimal, str | None]:
    """The number with its scale applied, and its measure. The cell's own unit overrules the heading's."""
    if len(cell) > _MAX_CHARS:
        raise BadListing("is not a number")
    if cell.isascii() and cell.isdigit():
        return Decimal(cell) * (heading_unit.scale or 1), heading_unit.measure

    found = _QUANTITY.fullmatch(" ".join(unicodedata.normalize("NFKC", cell).split()))
    unit = found and unit_of(f"{found['after']} {found['before']}")
    if not found or unit is None:
        raise BadListing("is not a number")
    if unit.measure and unit.measure not in measures:
        raise BadListing("is in a unit that does not fit this column")
    # `1 250 000 ₽` under `Цена, тыс. руб.` is written out in full.
    scale = unit.scale or (None if unit.measure else heading_unit.scale) or 1
    measure = unit.measure or heading_unit.measure

    digits = found["digits"]
    is_fraction = scale > 1 or measure in ("l", "kwh") or bool(found["exponent"])
    if scale == 1000 and _MONEY & set(measures) and _ONE_MARK.fullmatch(digits):
        raise BadListing("is ambiguous in thousands; group its digits with a space, or write it in full")
    number = Decimal(_with_decimal_point(digits, is_fraction) + (found["exponent"] or "")) * scale
    if heading_unit.scale and scale == 1 and 0 < number < 10 * heading_unit.scale:
        raise BadListing("is ambiguous: its heading names thousands or millions, and the cell does not")
    return (-number if found["sign"] in ("-", "−") else number), measure


def within_bounds(field: str, number: Decimal) -> Decimal:
    low, high = BOUNDS[field]
    if not low <= number <= high:
        raise BadListing(f"is outside the range {low} to {high} of {field}")
    return number


def _with_decimal_point(digits: str, is_fraction: bool) -> str:
    """`125.000` and `125,000` are whole kilometres or rubles, but `1,998` litres is a fraction."""
    if not (is_fraction and _ONE_MARK.fullmatch(digits)) and (grouped := _GROUPED.fullmatch(digits)):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or ''}"
    if plain := _PLAIN.fullmatch(digits):
        return f"{plain[1]}.{plain[2] or ''}"
    raise BadListing("is not a number")
