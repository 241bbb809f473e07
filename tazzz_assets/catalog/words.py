"""A car's own words, and the patterns of a visitor's words, which both the index and SQL can match."""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from tazzz_assets.listings.flags import folded_words
from tazzz_assets.vehicles.matching import canonical_make, canonical_model, latin_spellings

# These are a car's words. The stored ones lack the year of a car whose title shows its model year.
WORDS_SQL = """CASE WHEN year IS NULL AND model_year IS NOT NULL
THEN search_words || array_to_tsvector(ARRAY[model_year::text]) ELSE search_words END"""
MIN_PREFIX_CHARS = 3

_ADJECTIVE = re.compile(r"([а-я]{3,})(?:ая|яя|ое|ее|ые|ие|ого|его|ую|юю)")
_NOUN = re.compile(r"([а-я]{4,})[аеиуы]")
_BADGE = re.compile(r"([a-z]{1,3})(\d{2,3})")
_ENGINE_LETTERS = ("", "d", "e", "h", "i", "l", "li", "t")


class Word(NamedTuple):
    text: str  # It holds only letters, digits and dots.
    is_prefix: bool = False


class Group(NamedTuple):
    needs_all: bool  # Otherwise any one part will do, and a group without parts matches nothing.
    parts: tuple["Pattern", ...]


Pattern: TypeAlias = Word | Group
NOTHING = Group(needs_all=False, parts=())


def search_words(text: str) -> list[str]:
    return folded_words(text.lower()).split()


def exact_words(text: str) -> Pattern:
    """Returns a pattern that needs each of the text's words as it stands. Without words, nothing matches."""
    words = search_words(text)
    return _all_of(map(Word, words)) if words else NOTHING


def any_spelling(*texts: str) -> Pattern:
    """Returns a pattern that any of the texts meets, in Latin or Russian, with any ending or as a prefix."""
    spellings = dict.fromkeys(spelling for text in texts for spelling in _spellings(text) if spelling)
    word_lists = filter(None, map(search_words, spellings))
    return _any_of(_all_of(map(_word_pattern, words)) for words in word_lists)


def to_tsquery(pattern: Pattern) -> str:
    if isinstance(pattern, Word):
        return f"'{pattern.text}'{':*' if pattern.is_prefix else ''}"
    return "(" + (" & " if pattern.needs_all else " | ").join(map(to_tsquery, pattern.parts)) + ")"


def _all_of(parts: Iterable[Pattern]) -> Pattern:
    return _group(parts, needs_all=True)


def _any_of(parts: Iterable[Pattern]) -> Pattern:
    return _group(parts, needs_all=False)


def _group(parts: Iterable[Pattern], *, needs_all: bool) -> Pattern:
    distinct = tuple(dict.fromkeys(parts))
    return distinct[0] if len(distinct) == 1 else Group(needs_all, distinct)


def _spellings(typed: str) -> list[str | None]:
    latin = [" ".join(latin_spellings(word)[:1] or [word]) for word in search_words(typed)]
    names = (canonical_make(typed), canonical_model(typed), *latin_spellings(typed))
    return [typed, *names, " ".join(latin), *_base_forms(typed)]


def _base_forms(word: str) -> list[str]:
    """Returns what the stored word would be: чёрный for чёрная, москв… for москве, q7 for ку7."""
    plain = word.replace("ё", "е")
    if adjective := _ADJECTIVE.fullmatch(plain):
        return [adjective[1] + ending for ending in ("ый", "ий", "ой")]
    if noun := _NOUN.fullmatch(plain):
        return [noun[1]]
    return [f"q{plain[2:]}"] if re.fullmatch(r"ку\d+", plain) else []


def _word_pattern(word: str) -> Pattern:
    if badge := _BADGE.fullmatch(word):
        apart = _all_of([Word(badge[1]), _with_engine_letters(badge[2])])
        return _any_of([_with_engine_letters(word), apart])
    if re.fullmatch(r"\d{3}", word):
        return _with_engine_letters(word)
    return Word(word, is_prefix=len(word) >= MIN_PREFIX_CHARS and not word[-1].isdigit())


def _with_engine_letters(word: str) -> Pattern:
    """Returns a pattern by which 520 finds 520d. A prefix will not do: 200 would find the year 2005."""
    return _any_of(Word(word + letters) for letters in _ENGINE_LETTERS)
