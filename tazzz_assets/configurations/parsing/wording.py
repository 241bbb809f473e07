"""A sheet's labels, values, names and prices in Russian, through the glossary and the cards' guard."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from tazzz_assets.cards.build import guard
from tazzz_assets.cards.build.guard import without_contacts
from tazzz_assets.configurations.parsing.schema import SheetPrice
from tazzz_assets.enrichment.glossary.vocabulary import (
    MAX_CACHE_ENTRIES,
    MAX_TEXT_CHARS,
    Domain,
    Glossary,
    bounded_cache,
)
from tazzz_assets.enrichment.translation.names import resolve_names
from tazzz_assets.enrichment.translation.sheet_terms import plain_text, translate_label, translate_value
from tazzz_assets.enrichment.translation.terms import Translation, translate_term
from tazzz_assets.listings.scripts import has_foreign
from tazzz_assets.platforms.chinese import WAN

_PRICE = re.compile(r"[¥￥]?([0-9]{1,9}(?:\.[0-9]{1,4})?)(万)?元?")
_DIGITS = re.compile(r"\d+")
_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)
_UNPRINTABLE = {"Cc", "Cs"}


class SheetText(NamedTuple):
    text: str | None  # Ready to show.
    is_translated: bool  # False if some of it is only romanised.
    missing: tuple[str, ...] = ()  # The romanised parts, each as `domain:term`.


Translator = Callable[[Glossary, str], SheetText]


@bounded_cache
def label(glossary: Glossary, source: str) -> SheetText:
    return _guarded(translate_label(glossary, _without_contacts(source)))


@bounded_cache
def value(glossary: Glossary, source: str) -> SheetText:
    return _guarded(translate_value(glossary, _without_contacts(source)))


@bounded_cache
def trim(glossary: Glossary, source: str) -> SheetText:
    return _guarded(translate_term(glossary, Domain.TRIM, _without_contacts(source)))


def names(glossary: Glossary, brand: str, series: str) -> tuple[str | None, str | None]:
    """Returns the make, and the model with what its series adds: the `L` of `A4L`."""
    found = resolve_names(glossary, brand or None, series or None)
    rest = (trim(glossary, each).text for each in (found.generation, found.designation))
    return _shown(found.make or ""), _shown(" ".join(filter(None, (found.model, *rest))))


def or_old_copy(ours: SheetText, source: str, copy: str) -> str | None:
    """Returns our text, or for a romanised term an old site's copy that is Russian and has its figures."""
    is_safe = (
        not ours.is_translated
        and len(copy) <= 10 * max(len(source), 10)
        and not has_foreign(copy)
        and _CYRILLIC.search(copy)
        and sorted(_DIGITS.findall(copy)) == sorted(_DIGITS.findall(source))
    )
    return _shown(copy) if is_safe else ours.text


def price(source: str) -> SheetPrice | None:
    """Parses `3600元` or `42.79万`; anything else, such as "no price yet" or a range, gives None."""
    return _price(source) if 0 < len(source) <= MAX_TEXT_CHARS else None


@lru_cache(MAX_CACHE_ENTRIES)
def _price(source: str) -> SheetPrice | None:
    found = _PRICE.fullmatch(source.replace(",", "").replace(" ", ""))
    amount = int(Decimal(found[1]) * (WAN if found[2] else 1)) if found else 0
    return SheetPrice(amount) if amount else None


def _without_contacts(source: str) -> str:
    """Hides contacts before translation, which would take a link apart at its slashes."""
    return without_contacts(plain_text(source))


def _guarded(translation: Translation) -> SheetText:
    return SheetText(_shown(translation.text), not translation.missing, translation.missing)


def _shown(line: str) -> str | None:
    if not line.isprintable():
        line = "".join(" " if unicodedata.category(char) in _UNPRINTABLE else char for char in line)
    # The guard's own cache does not bound an entry's size.
    return guard.term(line) if len(line) <= MAX_TEXT_CHARS else guard.term.__wrapped__(line)


# Keys stay as they are, since a line finds its cells by them.
_WORDS = {"text": label, "name": label, "value": value, "car_name": trim}


def russian_copy(value: Any, glossary: Glossary, key: str = "", *, romanises: bool = False) -> Any:
    """Returns the value of an old form's `_ru` column: the same JSON, with known texts in Russian."""
    if isinstance(value, dict):
        return {name: russian_copy(each, glossary, name, romanises=romanises) for name, each in value.items()}
    if isinstance(value, list):
        return [russian_copy(each, glossary, key, romanises=romanises) for each in value]
    if key in _WORDS and isinstance(value, str) and has_foreign(value):
        shown, is_translated, _ = _WORDS[key](glossary, value)
        return (shown or "") if is_translated or romanises else value
    return value
