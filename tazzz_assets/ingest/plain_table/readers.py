"""The reader of each field's column, and those of quantities: a price, a mileage, an engine, a year."""

import re
from collections.abc import Callable
from decimal import Decimal
from enum import StrEnum
from functools import partial
from typing import Any

from tazzz_assets.ingest.plain_table import cells
from tazzz_assets.ingest.plain_table.cells import NEW_CAR, PRICE_KINDS, Facts, fuel_facts, meaning_in
from tazzz_assets.ingest.plain_table.headings import measures_of
from tazzz_assets.ingest.plain_table.units import FACTORS, Unit, read_quantity, within_bounds
from tazzz_assets.listings import codes, values
from tazzz_assets.listings.codes import PriceKind, YearBasis
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import AccidentRecord, Correction, InspectionReport
from tazzz_assets.listings.times import MONTHS, MOSCOW, read_last_sighting, read_time
from tazzz_assets.listings.validation import BOUNDS, max_chars
from tazzz_assets.platforms.registry import REGISTRY

CellReader = Callable[[str], Facts]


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
    """Reads a count, or a figure such as power that is stored rounded."""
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
    """Reads a count of owners. The sites' `4+` is no mistake, and no count either."""
    return {} if cell.endswith(("+", "более", "больше")) else read_whole("owners_count", unit, cell)


def read_fraction(field: str, unit: Unit, cell: str) -> Facts:
    number = _stored_quantity(field, unit, cell)
    return {field: float(within_bounds(field, number))} if number else {}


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
    """Reads `1.6`, `дизель` or `2.0 л / 150 л.с. / бензин`. What is not understood is no fault."""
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
    """Reads a year, or a date of which the year and the month count."""
    facts: Facts = {"year_basis": _BASES[column_field]} if column_field in _BASES else {}
    year, month = _year_and_month(cell)
    stated = read_whole("year", unit, year)
    return stated and facts | stated | read_whole("month", Unit(), month)


def _year_and_month(cell: str) -> tuple[str, str]:
    """Returns the year and the month, which is "0" if it is absent or in doubt, as in `03/05/2020`."""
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


def _coded(field: str, kind: type[StrEnum], meaning_of: Callable[[str], Any]) -> CellReader:
    return partial(cells.read_label, field, meaning_of, ", ".join(kind))


def _listed(field: str, kind: type[StrEnum], words: dict[str, str]) -> CellReader:
    return _coded(field, kind, partial(cells.meaning_in, words))


_read_fuel = _coded("fuel", codes.Fuel, values.fuel_of)

_READERS: dict[str, CellReader] = {
    "platform": partial(cells.read_label, "platform", cells.platform_of, ", ".join(REGISTRY.codes)),
    "source_id": cells.read_id,
    "source_name": cells.read_source_name,
    "last_seen_at": read_last_sighting,
    "observed_at": partial(read_time, MOSCOW),
    "make_and_model": cells.read_make_and_model,
    "model_original": partial(cells.read_name, "model_original"),
    "status": _listed("status", codes.Status, cells.STATUSES),
    "year_basis": _listed("year_basis", codes.YearBasis, {basis: basis for basis in codes.YearBasis}),
    "price_kind": _listed("price_kind", codes.PriceKind, cells.PRICE_KINDS),
    "price_currency": partial(cells.read_label, "price_currency", cells.currency_of, "a code such as RUB"),
    "fuel": lambda cell: cells.fuel_facts(cell) | _read_fuel(cell),
    "hybrid_kind": _coded("hybrid_kind", codes.HybridKind, values.hybrid_kind_of),
    "hybrid_fuel": _coded("hybrid_fuel", codes.Fuel, values.fuel_of),
    "gearbox": _coded("gearbox", codes.Gearbox, values.gearbox_of),
    "drive": _coded("drive", codes.Drive, values.drive_of),
    "steering_side": _coded("steering_side", codes.SteeringSide, values.steering_side_of),
    "seller_kind": _listed("seller_kind", codes.SellerKind, cells.SELLER_KINDS),
    "country": partial(cells.read_label, "country", cells.country_of, "a code such as RU"),
    "vin": cells.read_vin,
    "photos": cells.read_photos,
    "description": cells.read_description,
    "derived_facts": partial(cells.read_json, "derived_facts", dict[str, Correction]),
    "accident_record": partial(cells.read_json, "accident_record", AccidentRecord),
    **{field: partial(cells.read_json, field, InspectionReport) for field in ("inspection", "diagnosis")},
    **{field: partial(cells.read_labels, field) for field in ("options", "advert_ids")},
    **{field: partial(cells.read_url, field) for field in ("site_url", "dealer_url")},
    **{
        field: partial(cells.read_label, field, cells.boolean_of, "true or false")
        for field in ("is_reserved", "is_synthetic", "is_turbo", "is_displacement_nominal")
    },
}
_READERS_WITH_UNIT: dict[str, Callable[[Unit, str], Facts]] = {
    **{field: partial(read_whole, field) for field in BOUNDS},
    **{
        field: partial(read_amount, field)
        for field in ("price_amount", "net_price_amount", "lease_monthly_amount")
    },
    **{field: partial(read_year, field) for field in ("year", "registration_year", "manufacture_year")},
    "mileage_km": read_mileage,
    "power_hp": read_power,
    "owners_count": read_owners,
    "displacement_cc": read_displacement,
    **{field: partial(read_fraction, field) for field in ("battery_kwh", "power_30min_hp")},
    "engine": read_engine,
}


def reader_for(field: str, unit: Unit) -> CellReader:
    if field in _READERS_WITH_UNIT:
        return partial(_READERS_WITH_UNIT[field], unit)
    return _READERS.get(field) or partial(cells.read_text, field)
