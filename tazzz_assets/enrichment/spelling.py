"""What a visitor means by a make, a model or a search word, in whatever script it was typed."""

import re
from functools import cache

from anyascii import anyascii

from tazzz_assets.enrichment.glossary.catalogue import LOOK_ALIKES, name_key, shipped_catalogue
from tazzz_assets.enrichment.matching import find_make
from tazzz_assets.listings.scripts import has_foreign

_WORD_BREAK = re.compile("[ -]")
_RUSSIAN = re.compile("[а-яё]")
_MAX_CODE_LETTERS = 3  # `хс` may be XC by its shape, but `москва` is not `mockba`.


def canonical_make(text: str) -> str | None:
    make = find_make(shipped_catalogue(), text)
    return make.name if make else None


def canonical_model(text: str) -> str | None:
    """None also for a spelling that different makes use for differently named models."""
    names = {spelling.model.name for spelling in shipped_catalogue().models.get(name_key(text), ())}
    # The closest reading that leaves one name: `rx-8` is Mazda's RX-8, and `rx8` Roewe's RX8.
    for fold in (str.strip, str.casefold, name_key):
        meant = [name for name in names if fold(name) == fold(text)]
        if len(meant) == 1:
            return meant[0]
    return names.pop() if len(names) == 1 else None


def latin_spellings(word: str) -> list[str]:
    """The lower-case Latin names that one search word may stand for, without the word itself."""
    names = _names_by_word().get(name_key(word))
    if names is None:
        names = _transliterations(word) if _RUSSIAN.search(word) else [anyascii(word).lower()]
    return [name for name in dict.fromkeys(names) if name and name != word]


def _transliterations(word: str) -> list[str]:
    by_sound = anyascii(word.replace("кс", "x")).lower().replace("'", "")
    by_shape = word.translate(LOOK_ALIKES)
    is_code = len(word) <= _MAX_CODE_LETTERS or not word.isalpha()
    return [by_shape, by_sound] if is_code and by_shape.isascii() else [by_sound]


@cache
def _names_by_word() -> dict[str, list[str]]:
    """Whole spellings, and the words of those that pair up with their name's: `ленд ровер`, `Land Rover`."""
    index: dict[str, list[str]] = {}
    for spelling, name in shipped_catalogue().aliases:
        index.setdefault(name_key(spelling), []).append(name.lower())
        words, name_words = _WORD_BREAK.split(spelling), _WORD_BREAK.split(name.lower())
        if len(words) == len(name_words) > 1 and _RUSSIAN.search(spelling):
            for word, name_word in zip(words, name_words, strict=True):
                index.setdefault(name_key(word), []).append(name_word)
    # A lone letter or digit would stand for too much.
    return {key: names for key, names in index.items() if len(key) > 1 or has_foreign(key)}
