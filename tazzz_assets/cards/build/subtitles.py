"""A card's subtitle, as a Russian dealer writes it: `IG рестайлинг · 2.5 Calligraphy, 7 мест`."""

import re
from functools import lru_cache
from typing import NamedTuple

from tazzz_assets.cards.build import guard
from tazzz_assets.cards.build.trims import FACELIFT, Summarised, dealers_trim
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.scripts import has_foreign

_ORDINAL = r"\d\d?-е поколение"
_YEARS = r"\((?:19|20)\d\d[^)]*\)"
_NUMERAL = r"(?:[IV]{1,4}|I?X|\d\d?)"
# Versions such as GT, V8 and EV look like a factory's code too.
_CODE = r"(?!(?:GT|EV|XL|EX|SE|RS|ST|GR|SW|CC|V6|V8|V12|X|4WD|2WD)(?!\S))(?:[A-Z]{2}|(?=\w*\d)[A-Z\d]{1,5}[ab]?|[IV]{1,4})"
_GENERATION = re.compile(rf"(?<!\S)(?:{_ORDINAL}|{_YEARS}|{_CODE})(?!\S)")
_GENERATION_IN_TRIM = re.compile(rf"(?<!\S){_ORDINAL}(?!\S)")
# What Korea and China call a generation, which says nothing beside its code.
_NICKNAME = re.compile(
    r"\b(?:(?:The )?All New|(?<!Very )(?<!Amazing )(?:The )?New(?! Rise)|The Next|Langdong|Lingdong|Yuedong|Zhisheng)\b"
)
# These makes call a facelift "The New". Importers say that of a new generation.
_KOREAN_MAKES = frozenset(
    {"Hyundai", "Kia", "Genesis", "Chevrolet", "SsangYong", "KGM", "Renault Samsung", "Renault Korea"}
)
_LETTERS_OF_A_NAME = re.compile(r"(?:[A-Z]|XL|e|ix)(?!\S)")
_ENGINE_NUMBER = re.compile(r"(AMG )?(?=\d{2,3}[a-zL+]{0,2}(?!\S))")
_MAKES_WITH_NUMBERED_MODELS = frozenset({"Mercedes-Benz", "Lexus"})


class Subtitle(NamedTuple):
    generation: str | None  # The table's, or else the platform's.
    trim: str | None
    is_generation_stated: bool

    @property
    def text(self) -> str | None:
        return " · ".join(filter(None, (self.generation, self.trim))) or None


def subtitle_of(car: Car) -> Subtitle:
    return _subtitle(
        guard.term(car.make) or "",
        guard.term(car.model) or "",
        guard.term(car.generation_code) or "",
        guard.translated(car.generation_ru, car.generation) or "",
        guard.translated(car.trim_ru, car.trim) or "",
        has_foreign(f"{car.model_original}{car.generation}{car.trim}"),
        Summarised.of(car),
    )


@lru_cache(maxsize=20_000)
def _subtitle(
    make: str, model: str, code: str, version: str, trim: str, is_translated: bool, summarised: Summarised
) -> Subtitle:
    if make in _KOREAN_MAKES:
        version = version.replace("The New", FACELIFT)
    is_facelift = FACELIFT in version.lower()
    version = re.sub(FACELIFT, "", version, flags=re.IGNORECASE)

    stated = _GENERATION.findall(version) + _GENERATION_IN_TRIM.findall(trim)
    version, trim = _GENERATION.sub("", version), _GENERATION_IN_TRIM.sub("", trim)
    if code or stated:
        version, nicknames = _NICKNAME.subn("", version)
        is_stated = bool(stated or nicknames)
    else:
        is_stated = False
    if code and not re.fullmatch(_NUMERAL, code):
        own_code = re.compile(rf"(?<!\S){re.escape(code)}(?!\S)")
        (version, in_version), (trim, in_trim) = own_code.subn("", version), own_code.subn("", trim)
        is_stated = is_stated or bool(in_version or in_trim)

    generation = code or " ".join(dict.fromkeys(stated))
    if re.fullmatch(_NUMERAL, generation):
        generation += "-е поколение" if generation.isdigit() else " поколение"
    if is_facelift and generation:
        generation, trim = f"{generation} {FACELIFT}", trim.replace(FACELIFT, "")
    elif is_facelift:
        trim = f"{trim} {FACELIFT}"

    trim = dealers_trim(_joined(model, version, trim), model, is_translated, summarised)
    return Subtitle(generation or None, _with_model(make, model, trim) or None, is_stated)


def _joined(model: str, version: str, trim: str) -> str:
    """Joins the version and the trim. A lone letter is the end of the model's name: `A6L`, `Tayron X`."""
    version, trim = version.strip(" ,"), trim.strip()
    text = f"{version} {trim}".strip()
    if not model or not (_LETTERS_OF_A_NAME.match(version) or (not version and trim.startswith("L "))):
        return text
    return f"{model}{text}" if text[0] == "L" and model[-1].isdigit() else f"{model} {text}"


def _with_model(make: str, model: str, trim: str) -> str:
    """Puts the model back before an engine's number, which means nothing alone: `GLA 200`, `ES 260`."""
    is_numbered = make in _MAKES_WITH_NUMBERED_MODELS and model.isupper() and model.isalpha()
    if is_numbered and (start := _ENGINE_NUMBER.match(trim)):
        return f"{start[0]}{model} {trim[start.end() :]}"
    return trim
