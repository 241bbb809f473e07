"""Reading the facts of a car's engine from its columns and the words of its trim."""

import re
import unicodedata
from typing import NamedTuple

from tazzz_assets.listings.codes import Drive, Fuel, HybridKind
from tazzz_assets.listings.model import Car

KOREA = "KR"
MAX_NAME_CHARS = 300

_LITRES = re.compile(r"(?<![\d.,])(\d)[.,](\d)(?![\d.,]| ?(?:톤|吨|тонн|kwh|米|м\b))")
# Hyundai and Kia once wrote the size into the grade: `HG240` has 2.4 l.
_LITRES_IN_GRADE = re.compile(r"\b(?:hg|vg|bh|g)(\d)(\d)0\b")
_TURBO = re.compile(r"turbo|турбо|터보|涡轮|\d[.,]\d ?t(?![a-z])|tf?si|t-?gdi")
_FUEL_WORDS = {
    Fuel.HYBRID: r"(?<!mild )hybrid|(?<!мягкий )гибрид|하이브리드|混动|双擎|插电|增程"
    r"|(?<![a-z])(?:p?hev|dm)(?![a-z])|\d\d ?l?[eh](?![a-zа-я-])|tfsi ?e\b",
    Fuel.ELECTRIC: r"electric|электро|纯电|(?<![a-z])b?ev(?![a-z])",
    Fuel.LPG: r"lp[gi]|\blpe\b",
    Fuel.DIESEL: r"diesel|дизель|디젤|柴油|[tch]di(?![a-z])|crdi|bluetec|\d ?l?d(?![a-z])"
    r"|\bvgt\b|\bd\d\.\d",
    Fuel.PETROL: r"бензин|가솔린|汽油|tf?si|gdi|\d\dl?i(?![a-z])|\bg\d\.\d|\b(?:gde|tce)\b",
}
_FUELS = {fuel: re.compile(words) for fuel, words in _FUEL_WORDS.items()}
# The groups of a pattern, joined, name one engine within a model: `530Li` and `530i xDrive` are both `30`.
_BADGES_BY_MAKE = {
    "BMW": re.compile(r"(?<![a-z\d])(?:[xs]drive ?)?(m?)\d?(\d\d)l?[ide](?![a-z])"),
    "Mercedes-Benz": re.compile(r"(?<![\d.])(?:([1-6]\d0)|([3-6][35])(?: ?(s)\b)?)(?![\d.])"),
    "Volvo": re.compile(r"\b([bdt][2-8])\b"),
    "Land Rover": re.compile(r"\b(?:[pd]|(?=\d+ps))([1-6]\d\d)(?:ps)?\b"),
    "Jaguar": re.compile(r"\b(?:[pd]|(?=\d+ps))([1-6]\d\d)(?:ps)?\b"),
    "Lexus": re.compile(r"(?<![\d.])([2-7]\d0t?)(?!\d)"),
}
_BADGE = re.compile(r"(?<![\d.,])(\d{2,3}) ?(?:tf?si|tdi|fsi|turbo|thp|tgdi|t|ps|hp)(?![a-z])")
# Words for a stronger version of an engine of the same size.
_TUNE = re.compile(
    r"(?<![a-z-])(gts|gti|gtd|gt[34]|jcw|rs|svr|cs|competition|trofeo|高功率?"
    r"|[nrs](?![\d-]| ?(?:line|tronic)))(?![a-z])"
)
_EUROPEAN_UNION = frozenset(
    re.findall(r"\w+", "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK")
)
# In a Chinese trim, `1.5L` is the opposite of `1.5T`, and in a Korean one `GDI` is that of `T-GDI`.
_ASPIRATED_BY_COUNTRY = {
    "CN": re.compile(r"\d\.\dl(?![a-z])"),
    KOREA: re.compile(r"(?<![a-z])(?:gdi|mpi|cvvl|vvt)(?![a-z])"),
}
_ALL_WHEEL = re.compile(r"awd|4wd|4x4|4matic|4motion|xdrive|quattro|all4|四驱|4륜|사륜")
_PORSCHE_TURBO = re.compile(r"turbo|турбо|터보")


class EngineFacts(NamedTuple):
    """The known facts of a car's engine. None stands for unknown."""

    market: str | None
    year: int | None
    fuel: Fuel | None  # A mild hybrid counts as what it burns.
    decilitres: int | None
    is_turbo: bool | None
    badge: str | None
    tune: frozenset[str] | None
    drive: Drive | None


def market_of(country: str | None) -> str | None:
    return "EU" if country in _EUROPEAN_UNION else country


def engine_of(car: Car) -> EngineFacts:
    # The translation adds what the platform wrote into the model's name.
    names = " ; ".join(name[:MAX_NAME_CHARS] for name in (car.trim, car.trim_ru) if name)
    words = unicodedata.normalize("NFKC", names).lower()
    return EngineFacts(
        market=market_of(car.country),
        year=car.model_year or car.year,
        fuel=_fuel(car, words),
        decilitres=_decilitres(car, words),
        is_turbo=_is_turbo(car, words),
        badge=_badge(car.make, words),
        tune=_tune(car.make, words) if words else None,
        drive=car.drive or _drive(words),
    )


def _fuel(car: Car, words: str) -> Fuel | None:
    named = next((fuel for fuel, pattern in _FUELS.items() if pattern.search(words)), None)
    if car.hybrid_kind == HybridKind.MILD:
        return car.hybrid_fuel or Fuel.HYBRID
    # Sellers file hybrids under what they burn.
    return named if named == Fuel.HYBRID and car.fuel != Fuel.ELECTRIC else car.fuel or named


def _decilitres(car: Car, words: str) -> int | None:
    if car.displacement_cc:
        return (car.displacement_cc + 50) // 100
    found = _LITRES.search(words)
    if not found and car.make in ("Hyundai", "Kia"):
        found = _LITRES_IN_GRADE.search(words)
    return int(found[1] + found[2]) if found else None


def _is_turbo(car: Car, words: str) -> bool | None:
    if car.is_turbo is not None:
        return car.is_turbo
    if _TURBO.search(words):
        return True
    aspirated = _ASPIRATED_BY_COUNTRY.get(car.country or "")
    return False if aspirated and aspirated.search(words) else None


def _drive(words: str) -> Drive | None:
    return Drive.ALL if _ALL_WHEEL.search(words) else None


def _badge(make: str | None, words: str) -> str | None:
    found = _BADGES_BY_MAKE.get(make or "", _BADGE).search(words)
    return "".join(found.groups("")) if found else None


def _tune(make: str | None, words: str) -> frozenset[str]:
    tune = set(_TUNE.findall(words))
    if make == "Porsche" and _PORSCHE_TURBO.search(words):
        tune.add("turbo")
    return frozenset(tune)
