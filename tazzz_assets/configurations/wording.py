"""A sheet's labels, values, names and prices in Russian, through the glossary and the cards' guard."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from tazzz_assets.cards.build import guard
from tazzz_assets.cards.build.contacts import without_contacts
from tazzz_assets.configurations.schema import SheetPrice
from tazzz_assets.enrichment.caching import MAX_ENTRIES, MAX_TEXT_CHARS, remembered
from tazzz_assets.enrichment.glossary import Domain, Glossary
from tazzz_assets.enrichment.names import resolve_names
from tazzz_assets.enrichment.sheet_terms import plain_text, translate_label, translate_value
from tazzz_assets.enrichment.terms import Translation, translate_term
from tazzz_assets.listings.scripts import has_foreign
from tazzz_assets.platforms.chinese_values import WAN

_PRICE = re.compile(r"[¥￥]?([0-9]{1,9}(?:\.[0-9]{1,4})?)(万)?元?")
_DIGITS = re.compile(r"\d+")
_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)
_UNPRINTABLE = {"Cc", "Cs"}


class Wording(NamedTuple):
    text: str | None  # Ready to show.
    is_translated: bool  # Else some of it is only romanised.
    missing: tuple[str, ...] = ()  # Those parts, each as `domain:term`.


Words = Callable[[Glossary, str], Wording]


@remembered
def label(glossary: Glossary, source: str) -> Wording:
    return _guarded(translate_label(glossary, _without_contacts(source)))


@remembered
def value(glossary: Glossary, source: str) -> Wording:
    return _guarded(translate_value(glossary, _without_contacts(source)))


@remembered
def trim(glossary: Glossary, source: str) -> Wording:
    return _guarded(translate_term(glossary, Domain.TRIM, _without_contacts(source)))


def names(glossary: Glossary, brand: str, series: str) -> tuple[str | None, str | None]:
    """The make, and the model with what its series adds: the `L` of `A4L`."""
    found = resolve_names(glossary, brand or None, series or None)
    rest = (trim(glossary, each).text for each in (found.generation, found.designation))
    return _shown(found.make or ""), _shown(" ".join(filter(None, (found.model, *rest))))


def or_old_copy(ours: Wording, source: str, copy: str) -> str | None:
    """An old site's translation stands in for a romanised term if it is all Russian and has its figures."""
    is_safe = (
        not ours.is_translated
        and len(copy) <= 10 * max(len(source), 10)
        and not has_foreign(copy)
        and _CYRILLIC.search(copy)
        and sorted(_DIGITS.findall(copy)) == sorted(_DIGITS.findall(source))
    )
    return _shown(copy) if is_safe else ours.text


def price(source: str) -> SheetPrice | None:
    """`3600元` or `42.79万`; anything else, such as "no price yet" or a range, is no price."""
    return _price(source) if 0 < len(source) <= MAX_TEXT_CHARS else None


@lru_cache(MAX_ENTRIES)
def _price(source: str) -> SheetPrice | None:
    found = _PRICE.fullmatch(source.replace(",", "").replace(" ", ""))
    amount = int(Decimal(found[1]) * (WAN if found[2] else 1)) if found else 0
    return SheetPrice(amount) if amount else None


def _without_contacts(source: str) -> str:
    """Before translation too, which takes a link apart at its slashes."""
    return without_contacts(plain_text(source))


def _guarded(translation: Translation) -> Wording:
    return Wording(_shown(translation.text), not translation.missing, translation.missing)


def _shown(line: str) -> str | None:
    if not line.isprintable():
        line = "".join(" " if unicodedata.category(char) in _UNPRINTABLE else char for char in line)
    # The guard's own cache does not bound an entry's size.
    return guard.term(line) if len(line) <= MAX_TEXT_CHARS else guard.term.__wrapped__(line)
