"""Reading the facts of a car's engine from its columns and the words of its trim."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from tazzz_assets.listings.codes import Drive, Fuel, HybridKind
from tazzz_assets.listings.model import Car

KOREA = "KR"
MAX_NAME_CHARS = 300
PLAUSIBLE_DECILITRES = range(6, 85)

_LITRES = re.compile(r"(?<![\d.,])(\d)[.,](\d)(?![\d.,]| ?(?:톤|吨|тонн|kwh|米|м\b))")
# Hyundai and Kia once wrote the size into the grade: `HG240` has 2.4 l.
_LITRES_IN_GRADE = re.compile(r"\b(?:hg|vg|bh|g)(\d)(\d)0\b")
_TURBO = re.compile(r"turbo|турбо|터보|涡轮|\d[.,]\d ?t(?![a-z])|tf?si|t-?gdi")
_FUEL_WORDS = {
    Fuel.HYBRID: r"(?<!mild )hybrid|(?<!мягкий )гибрид|하이브리드|混动|油混|双擎|插电|增程"
    r"|(?<![a-z])(?:p?hev|dm)(?![a-z])|\d\d ?l?h(?![a-zа-я-])|e-power",
    Fuel.ELECTRIC: r"electric|электро|纯电|(?<![a-z])b?ev(?![a-z])",
    Fuel.PETROL_LPG: r"바이퓨얼|bi-?fuel",
    Fuel.LPG: r"(?<![a-z])lp[gi]|\blpe\b",
    Fuel.DIESEL: r"diesel|дизель|디젤|柴油|(?<!g)[tch]di(?![a-z])|crdi|bluetec|\d ?l?d(?![a-z\d])"
    r"|\bvgt\b|\bd\d\.\d",
    Fuel.PETROL: r"бензин|가솔린|汽油|tf?si|gt?di|\d\dl?i(?![a-z])|\bg\d\.\d|\b(?:gde|tce)\b",
}
_FUELS = {fuel: re.compile(words) for fuel, words in _FUEL_WORDS.items()}
_HYBRID_KINDS = {
    HybridKind.RANGE_EXTENDER: re.compile(r"增程|\b(?:erev|reev)\b"),
    HybridKind.PLUG_IN: re.compile(r"插电|插混|\bidd\b|플러그인|plug.?in|phev|tfsi ?e\b|tsi iv\b"),
    HybridKind.MILD: re.compile(r"轻混|마일드|mhev|mild.?hybrid|\b48 ?v\b"),
}
# Elsewhere these mean other things: Lexus's 450e is electric, and Renault's GTe burns only petrol.
_PLUG_IN_BADGES = {
    **dict.fromkeys(
        ("BMW", "Mercedes-Benz", "Land Rover", "Jaguar"), re.compile(r"\d\d ?[ld]?e ?l?(?![a-zа-я-])")
    ),
    "Volkswagen": re.compile(r"\bgte\b"),
}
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
EUROPEAN_UNION = frozenset(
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
    hybrid_kind: HybridKind | None = None
    named_fuel: Fuel | None = None  # What the trim says that the engine burns.


def market_of(country: str | None) -> str | None:
    return "EU" if country in EUROPEAN_UNION else country


class _TrimFacts(NamedTuple):
    fuels: tuple[Fuel, ...]
    hybrid_kind: HybridKind | None
    decilitres: int | None
    is_turbo: bool | None
    badge: str | None
    tune: frozenset[str] | None
    drive: Drive | None


def engine_of(car: Car) -> EngineFacts:
    # The translation adds what the platform wrote into the model's name.
    names = " ; ".join(name[:MAX_NAME_CHARS] for name in (car.trim, car.trim_ru) if name)
    trim = _read_trim(names, car.make, car.country)
    hybrid_kind = car.hybrid_kind or trim.hybrid_kind
    named_fuel = next((fuel for fuel in trim.fuels if fuel not in (Fuel.HYBRID, Fuel.ELECTRIC)), None)
    if hybrid_kind == HybridKind.MILD:
        fuel: Fuel | None = car.hybrid_fuel or car.fuel or named_fuel or Fuel.HYBRID
    elif Fuel.HYBRID in trim.fuels and car.fuel != Fuel.ELECTRIC:
        fuel = Fuel.HYBRID  # Sellers file hybrids under what they burn.
    else:
        fuel = car.fuel or next(iter(trim.fuels), None)
    return EngineFacts(
        market=market_of(car.country),
        year=car.model_year or car.year,
        fuel=fuel,
        decilitres=(car.displacement_cc + 50) // 100 if car.displacement_cc else trim.decilitres,
        is_turbo=trim.is_turbo if car.is_turbo is None else car.is_turbo,
        badge=trim.badge,
        tune=trim.tune,
        drive=car.drive or trim.drive,
        hybrid_kind=hybrid_kind,
        named_fuel=named_fuel,
    )


@lru_cache(20_000)
def _read_trim(names: str, make: str | None, country: str | None) -> _TrimFacts:
    words = unicodedata.normalize("NFKC", names).lower()
    hybrid_kind = next((kind for kind, pattern in _HYBRID_KINDS.items() if pattern.search(words)), None)
    if (plug_in := _PLUG_IN_BADGES.get(make or "")) and plug_in.search(words):
        hybrid_kind = HybridKind.PLUG_IN
    fuels = tuple(fuel for fuel, pattern in _FUELS.items() if pattern.search(words))
    return _TrimFacts(
        fuels=fuels if hybrid_kind in (None, HybridKind.MILD) else (Fuel.HYBRID, *fuels),
        hybrid_kind=hybrid_kind,
        decilitres=_decilitres(make, words),
        is_turbo=_is_turbo(country, words),
        badge=_badge(make, words),
        tune=_tune(make, words) if words else None,
        drive=Drive.ALL if _ALL_WHEEL.search(words) else None,
    )


def _decilitres(make: str | None, words: str) -> int | None:
    found = _LITRES.search(words)
    if not found and make in ("Hyundai", "Kia"):
        found = _LITRES_IN_GRADE.search(words)
    return int(found[1] + found[2]) if found else None


def _is_turbo(country: str | None, words: str) -> bool | None:
    if _TURBO.search(words):
        return True
    aspirated = _ASPIRATED_BY_COUNTRY.get(country or "")
    return False if aspirated and aspirated.search(words) else None


def _badge(make: str | None, words: str) -> str | None:
    found = _BADGES_BY_MAKE.get(make or "", _BADGE).search(words)
    return "".join(found.groups("")) if found else None


def _tune(make: str | None, words: str) -> frozenset[str]:
    tune = set(_TUNE.findall(words))
    if make == "Porsche" and _PORSCHE_TURBO.search(words):
        tune.add("turbo")
    return frozenset(tune)
