"""Readers of the values that Che168 and DongCheDi write alike: figures in wan, dates, names and engines."""

import re
import time
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from tazzz_assets.listings import values
from tazzz_assets.listings.codes import Drive, Fuel, Gearbox, HybridKind, PriceKind, YearBasis
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.scripts import PRIVATE_USE

# Keyword arguments of `Listing` that are decided together.
Fields = dict[str, Any]

WAN = 10_000
CURRENCY = "CNY"

_NOT_STATED = frozenset(
    {"未知", "暂无", "待查", "未上牌"}
)  # These mean unknown, none yet, unchecked and never registered.
_ON_REQUEST = "面议"
_LONGEST_FIGURE_CHARS = 60
_ID = re.compile(r"([1-9][0-9]{0,17})(?:[.,]0)?")  # A column with gaps comes back from pandas as floats.
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")
_YEAR_MONTH = re.compile(r"([12]\d{3})(?!\d)(?:[年/.-](\d\d?)(?!\d))?")
_LINK = re.compile(r"(?:https?:)?//(\S+)")

_Code = TypeVar("_Code")

_MODEL_YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)款")
_SEATS = re.compile(r"(?<!\d)([2-9二三四五六七八九])座")
_NUMERALS = str.maketrans("二三四五六七八九", "23456789")
_LITRES = re.compile(r"(?<![\d.])\d(?:\.\d)?(?=[TL]|$)")
_HORSEPOWER = re.compile(r"(?<![\d.])\d{1,4}(?:\.\d)?(?=马力)")


def plain(value: object) -> str | None:
    """Returns one line of text, or None if it is absent or written in the obfuscation font."""
    line = values.text(value) if isinstance(value, str | int | float) else None
    return None if line is None or line in _NOT_STATED or PRIVATE_USE.search(line) else line


def free_text(value: object) -> str | None:
    """Returns a seller's text with its line breaks."""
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
    """Returns the number in `2.8万公里`, `0次` or `34,8`. Any other readable text raises `BadListing`."""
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
    """Returns a whole quantity, or None for the 0 that the platforms write when they do not know it."""
    return round((figure(value, field) or 0) * times) or None


def mileage_km(value: object, field: str) -> int | None:
    """Reads a mileage, which is in wan unless it is spelled out as `800公里`."""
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
    """Reads the first registration from `2023年02月`, `2020-01`, `2019/09`, `2025年` or Excel's `Feb-23`."""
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


def _patterns(codes: dict[str, _Code]) -> list[tuple[re.Pattern[str], _Code]]:
    return [(re.compile(pattern), code) for pattern, code in codes.items()]


# In each table the first match wins, so the narrower terms come first.
_HYBRID_KINDS = _patterns(
    {
        "轻混": HybridKind.MILD,
        "增程": HybridKind.RANGE_EXTENDER,
        "插电": HybridKind.PLUG_IN,
        "混合动力|油电|混动": HybridKind.FULL,
    }
)
_FUELS = _patterns(
    {
        "纯电": Fuel.ELECTRIC,
        "氢": Fuel.HYDROGEN,
        "天然气|CNG": Fuel.CNG,
        "柴油": Fuel.DIESEL,
        "汽油": Fuel.PETROL,
    }
)
_GEARBOXES = _patterns(
    {
        "固定齿比|单速": Gearbox.SINGLE_SPEED,
        "无级|CVT": Gearbox.CVT,
        "离合|机械式自动|DCT|DSG|AMT|ISR": Gearbox.ROBOT,
        "手自一体|自动(?!泊车|驾驶)|DHT": Gearbox.AUTOMATIC,
        "手动": Gearbox.MANUAL,
    }
)
_DRIVES = _patterns(
    {
        "四驱|全驱|全轮驱动|4MATIC|xDrive|quattro|4WD|AWD": Drive.ALL,
        "前驱|前轮驱动": Drive.FRONT,
        "后驱|后轮驱动": Drive.REAR,
    }
)


class CarName(NamedTuple):
    series: str
    model_year: int | None
    trim: str | None

    def fields(self, *, model_year: object = None, seats_count: object = None) -> Fields:
        """Returns the fields that the name gives, completed by what the record states beside it."""
        named = _SEATS.search(self.trim or "")
        seats_in_name = int(named[1].translate(_NUMERALS)) if named else None
        return {
            "model_original": self.series,
            "model_year": self.model_year or positive(model_year, "model year"),
            "trim": self.trim,
            "seats_count": positive(seats_count, "seats") or seats_in_name,
        }


def car_name(value: object, field: str, series: object = None) -> CarName:
    """Splits `奔驰GLC 2022款 GLC 300 L` into series, model year and trim. A stated series wins."""
    line = plain(value) or ""
    stated = plain(series)
    if found := _MODEL_YEAR.search(line):
        head, model_year, trim = line[: found.start()], int(found[1]), line[found.end() :]
    else:
        head, model_year, trim = line, None, line.removeprefix(stated or line)
    name = stated or plain(head)
    if name is None:
        raise BadListing(f"{field} names no car: {value!r:.60}")
    return CarName(name, model_year, plain(trim))


def fuel(term: object) -> Fields:
    kind = _first_code(_HYBRID_KINDS, term)
    if kind is None:
        return {"fuel": _first_code(_FUELS, term)}
    # Petrol goes without saying: the platforms name a hybrid's fuel only where it is diesel.
    burns = Fuel.DIESEL if "柴" in str(term) else Fuel.PETROL
    return {"fuel": Fuel.HYBRID, "hybrid_kind": kind, "hybrid_fuel": burns}


def engine(*descriptions: object) -> Fields:
    """Reads litres and turbo from the first description that has them: `2.0T 241马力 L4`, `2.5L` or `3`.

    `0.0T` means no engine.
    """
    for description in descriptions:
        line = plain(description) or ""
        found = _LITRES.search(line)
        if found and (displacement_cc := positive(found[0], "engine", 1000)):
            return {
                "displacement_cc": displacement_cc,
                "is_displacement_nominal": True,
                "is_turbo": {"T": True, "L": False}.get(line[found.end() : found.end() + 1]),
            }
    return {}


def power_hp(description: object) -> int | None:
    found = _HORSEPOWER.search(plain(description) or "")
    return positive(found[0], "power") if found else None


def gearbox(*terms: object) -> Gearbox | None:
    return _first_code(_GEARBOXES, *terms)


def drive(*terms: object) -> Drive | None:
    return _first_code(_DRIVES, *terms)


def _first_code(table: Sequence[tuple[re.Pattern[str], _Code]], *terms: object) -> _Code | None:
    lines = filter(None, map(plain, terms))
    return next((code for line in lines for pattern, code in table if pattern.search(line)), None)
