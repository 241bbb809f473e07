"""The Chinese words for a car's name, engine, gearbox and drive, which both platforms share."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from tazzz_assets.listings.codes import Drive, Fuel, Gearbox, HybridKind
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.platforms.chinese_values import Fields, plain, positive

_Code = TypeVar("_Code")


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
_MODEL_YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)款")
_SEATS = re.compile(r"(?<!\d)([2-9二三四五六七八九])座")
_NUMERALS = str.maketrans("二三四五六七八九", "23456789")
_LITRES = re.compile(r"(?<![\d.])\d(?:\.\d)?(?=[TL]|$)")
_HORSEPOWER = re.compile(r"(?<![\d.])\d{1,4}(?:\.\d)?(?=马力)")


class CarName(NamedTuple):
    series: str
    model_year: int | None
    trim: str | None

    def fields(self, *, model_year: object = None, seats_count: object = None) -> Fields:
        """What the name says, completed by what the record states beside it."""
        named = _SEATS.search(self.trim or "")
        seats_in_name = int(named[1].translate(_NUMERALS)) if named else None
        return {
            "model_original": self.series,
            "model_year": self.model_year or positive(model_year, "model year"),
            "trim": self.trim,
            "seats_count": positive(seats_count, "seats") or seats_in_name,
        }


def car_name(value: object, field: str, series: object = None) -> CarName:
    """Splits `奔驰GLC 2022款 GLC 300 L`: series, model year, trim. A stated series is believed."""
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
    """Litres and turbo from the first of `2.0T 241马力 L4`, `2.5L` or `3` that has any. `0.0T` has none."""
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
