"""Reading the cells that hold a quantity: a price, a mileage, an engine, a year."""

import re
from decimal import Decimal

from tazzz_assets.ingest.plain_table.cells import Facts, fuel_facts, meaning_in
from tazzz_assets.ingest.plain_table.headings import measures_of
from tazzz_assets.ingest.plain_table.labels import NEW_CAR, PRICE_KINDS
from tazzz_assets.ingest.plain_table.numbers import read_quantity, within_bounds
from tazzz_assets.ingest.plain_table.units import FACTORS, Unit
from tazzz_assets.listings.codes import PriceKind, YearBasis
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.times import MONTHS
from tazzz_assets.listings.validation import BOUNDS, max_chars

_MAX_LITRES = 20
_BASES = {"registration_year": YearBasis.REGISTRATION, "manufacture_year": YearBasis.MANUFACTURE}
_TIME = r"(?:[ T]\d\d?:[\d:.+Z]+)?"
_YEAR_FIRST = re.compile(rf"(?P<year>\d{{4}})(?:-|[./](?=\d\d(?<!00)))(?P<month>\d\d?)(?:[-./]\d\d?{_TIME})?")
_YEAR_LAST = re.compile(
    rf"(?:(?P<first>\d\d?)(?P<mark>[-./]))?(?P<second>\d\d?)[-./](?P<year>\d{{4}}){_TIME}"
)
_NAMED_MONTH = re.compile(
    r"(?:\d\d?[- ])?(?P<name>[^\W\d]{3})[^\W\d]*\.?(?: \d\d?,)?[- ](?P<year>\d{4})(?: ?г\.?)?"
)
_LITRES_IN_TEXT = re.compile(
    r"(?<![\d.,])\d[.,]\d(?![\d.,])|(?<![\d.,])\d(?= ?[лl](?![.\s]*с)\b)", re.IGNORECASE
)
_CC_IN_TEXT = re.compile(r"(?<![\d.,])\d{3,4}(?= ?(?:cc|см|cm|куб))", re.IGNORECASE)
_HP_IN_TEXT = re.compile(r"(?<![\d.,])\d{2,4}(?= ?(?:л\.? ?с|hp|ps))", re.IGNORECASE)


def read_whole(field: str, unit: Unit, cell: str) -> Facts:
    """A count, or a figure such as power that is stored rounded."""
    number = _stored_quantity(field, unit, cell)
    if number == 0 and BOUNDS[field][0] > 0:
        return {}
    if field not in ("mileage_km", "power_hp") and number != int(number):
        raise BadListing("is not a whole number")
    return {field: round(within_bounds(field, number))}


def read_power(unit: Unit, cell: str) -> Facts:
    facts = read_whole("power_hp", unit, cell)
    number, measure = read_quantity(cell, unit, measures_of("power_hp"))
    return facts | {"power_kw": float(number)} if facts and measure == "kw" else facts


def read_mileage(unit: Unit, cell: str) -> Facts:
    return {"mileage_km": 0} if cell.casefold() in NEW_CAR else read_whole("mileage_km", unit, cell)


def read_owners(unit: Unit, cell: str) -> Facts:
    """The sites' `4+` is no mistake, and no count either."""
    return {} if cell.endswith(("+", "более", "больше")) else read_whole("owners_count", unit, cell)


def read_battery(unit: Unit, cell: str) -> Facts:
    number = _stored_quantity("battery_kwh", unit, cell)
    return {"battery_kwh": float(within_bounds("battery_kwh", number))} if number else {}


def read_amount(field: str, unit: Unit, cell: str) -> Facts:
    if not cell[0].isdigit() and meaning_in(PRICE_KINDS, cell) is PriceKind.ON_REQUEST:
        return {"price_kind": PriceKind.ON_REQUEST}
    amount, currency = read_quantity(cell, unit, measures_of(field))
    if amount == 0:
        return {"price_kind": PriceKind.PLACEHOLDER} if field == "price_amount" else {}
    facts: Facts = {field: within_bounds(field, amount)}
    if currency:
        facts["price_currency"] = currency
    return facts


def read_displacement(unit: Unit, cell: str) -> Facts:
    number, measure = read_quantity(cell, unit, measures_of("displacement_cc"))
    if number == 0:
        return {}
    is_litres = measure == "l" or (measure is None and number <= _MAX_LITRES)
    cc = round(within_bounds("displacement_cc", number * FACTORS["l"] if is_litres else number))
    return {"displacement_cc": cc} | (
        {"is_displacement_nominal": True} if is_litres and cc % 100 == 0 else {}
    )


def read_engine(unit: Unit, cell: str) -> Facts:
    """`1.6`, `дизель` or `2.0 л / 150 л.с. / бензин`. Free text, so what is not understood is no fault."""
    if len(cell) > max_chars("engine"):
        return {}
    facts = fuel_facts(cell)
    if power := _HP_IN_TEXT.search(cell):
        facts |= read_whole("power_hp", Unit(), power[0])
    if cell.replace(".", "").replace(",", "").isdigit():
        facts |= read_displacement(unit, cell)
    elif size := _CC_IN_TEXT.search(cell) or _LITRES_IN_TEXT.search(cell):
        facts |= read_displacement(Unit(), size[0])
    return facts


def read_year(column_field: str, unit: Unit, cell: str) -> Facts:
    """A year, or a date of which the year and the month count."""
    facts: Facts = {"year_basis": _BASES[column_field]} if column_field in _BASES else {}
    year, month = _year_and_month(cell)
    stated = read_whole("year", unit, year)
    return stated and facts | stated | read_whole("month", Unit(), month)


def _year_and_month(cell: str) -> tuple[str, str]:
    """The month is "0" where the cell has none, or where it is in doubt, as in `03/05/2020`."""
    if date := _YEAR_FIRST.fullmatch(cell):
        return date["year"], date["month"]
    if date := _YEAR_LAST.fullmatch(cell):
        if date["mark"] in (None, ".") or date["first"] == date["second"] or int(date["first"]) > 12:
            return date["year"], date["second"]
        return date["year"], date["first"] if int(date["second"]) > 12 else "0"
    date = _NAMED_MONTH.fullmatch(cell)
    if date and (month := MONTHS.get(date["name"].casefold())):
        return date["year"], month
    return cell, "0"


def _stored_quantity(field: str, unit: Unit, cell: str) -> Decimal:
    number, measure = read_quantity(cell, unit, measures_of(field))
    return number * FACTORS.get(measure or "", 1)
