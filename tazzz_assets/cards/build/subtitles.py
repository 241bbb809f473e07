"""A card's subtitle, as a Russian dealer writes it: `IG рестайлинг · 2.5 Calligraphy, 7 мест`."""

import re
from functools import lru_cache
from typing import NamedTuple

from tazzz_assets.cards.build import guard
from tazzz_assets.cards.build.trims import FACELIFT, FACELIFT_WORD, Summarised, dealers_trim
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.scripts import has_foreign

MAX_GENERATIONS = 20

_ORDINAL = r"\d\d?-е поколение"
_YEARS = r"\((?:19|20)\d\d[^)]*\)"
_NUMERAL = r"(?:[IV]{1,4}|I?X|\d\d?)"
_CODE = r"[A-Z]{2}|(?=\w*\d)[A-Z\d]{1,5}[ab]?|[IV]{1,4}"
# These versions only look like a factory's code.
_NO_CODE = r"(?:GT|EV|XL|EX|SE|RS|ST|GR|SW|CC|V6|V8|V12|[24]WD)(?!\S)"
_GENERATION = re.compile(rf"(?<!\S)(?!{_NO_CODE})(?:{_ORDINAL}|{_YEARS}|{_CODE})(?!\S)")
_GENERATION_IN_TRIM = re.compile(rf"(?<!\S){_ORDINAL}(?!\S)")
# What Korea and China call a generation, which says nothing beside its code.
_NICKNAME = re.compile(
    r"\b(?:(?:The )?All New|(?<!Very )(?<!Amazing )(?:The )?New(?! Rise)"
    r"|The Next|Langdong|Lingdong|Yuedong|Zhisheng)\b"
)
# These makes call a facelift "The New". Importers say that of a new generation.
_KOREAN_MAKES = frozenset(
    {"Hyundai", "Kia", "Genesis", "Chevrolet", "SsangYong", "KGM", "Renault Samsung", "Renault Korea"}
)
_LETTERS_OF_A_NAME = re.compile(r"(?:[A-Z]|XL|e|ix)(?!\S)")
# In a trim, a letter before a number of two digits or more is a class: `S 350`.
_LETTER_LEADING_A_TRIM = re.compile(r"[L+] |[A-Z](?:$| \d\.\d)")
_ENGINE_NUMBER = re.compile(r"(AMG )?(?=\d{2,3}[a-zL+]{0,2}(?![^\s,]))")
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
    version, facelifts = FACELIFT_WORD.subn("", version)
    stated, version, trim = _split_generation(code, version, trim)
    trim = dealers_trim(_joined(model, version, trim), model, is_translated, summarised)
    trim = _with_model(make, model, trim)

    generation = _in_words(code or " ".join(dict.fromkeys(stated)))
    # China's revisions of a trim need not be the generation's facelift, so they stay with the trim.
    if facelifts or trim == FACELIFT:
        trim = trim.removesuffix(FACELIFT).rstrip(" ,")
        if generation:
            generation += f", {FACELIFT}" if " " in generation else f" {FACELIFT}"
        else:
            trim = ", ".join(filter(None, (trim, FACELIFT)))
    return Subtitle(generation or None, trim or None, bool(stated))


def _in_words(code: str) -> str:
    """Says what a code is where it is only a number or a letter."""
    if code.isdigit() and int(code) > MAX_GENERATIONS:
        return code  # The R8's 42 is a factory's code.
    if re.fullmatch(_NUMERAL, code):
        return f"{code}-е поколение" if code.isdigit() else f"{code} поколение"
    return f"поколение {code}" if len(code) == 1 else code


def _split_generation(code: str, version: str, trim: str) -> tuple[list[str], str, str]:
    """Returns the words by which the platform names the generation, and the two texts without them."""
    stated = _GENERATION.findall(version) + _GENERATION_IN_TRIM.findall(trim)
    version, trim = _GENERATION.sub("", version), _GENERATION_IN_TRIM.sub("", trim)
    if code or stated:
        version, nicknames = _NICKNAME.subn("", version)
        stated += [code] if code and nicknames else []
    for word in code.split():
        if not re.fullmatch(_NUMERAL, word):
            own = re.compile(rf"(?<!\S){re.escape(word)}(?!\S)", re.IGNORECASE)
            stated += own.findall(f"{version} {trim}")
            version, trim = own.sub("", version), own.sub("", trim)
    return stated, version, trim


def _joined(model: str, version: str, trim: str) -> str:
    """Joins the version and the trim. A lone letter is the end of the model's name: `A6L`, `Tayron X`."""
    version, trim = version.strip(" ,"), trim.strip()
    text = f"{version} {trim}".strip()
    has_letter = _LETTERS_OF_A_NAME.match(version) if version else _LETTER_LEADING_A_TRIM.match(trim)
    if not model or not has_letter:
        return text
    if model.count(" ") > 1:
        model = model.rpartition(" ")[2]  # The title has the whole of `Range Rover Evoque`.
    return f"{model}{text}" if text[0] in "L+" and model[-1].isdigit() else f"{model} {text}"


def _with_model(make: str, model: str, trim: str) -> str:
    """Puts the model back before an engine's number, which means nothing alone: `GLA 200`, `ES 260`."""
    letters = model.partition(" ")[0]
    is_numbered = make in _MAKES_WITH_NUMBERED_MODELS and letters.isupper() and letters.isalpha()
    if is_numbered and (start := _ENGINE_NUMBER.match(trim)):
        return f"{start[0]}{letters} {trim[start.end() :]}"
    return trim
