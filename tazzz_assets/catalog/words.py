"""Reads a visitor's `q` as a pattern of words, which both the index and SQL can match."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

from tazzz_assets.enrichment.glossary.catalogue import shipped_table
from tazzz_assets.vehicles.matching import canonical_make, canonical_model, latin_spellings

# These are a car's words. The stored ones lack the year of a car whose title shows its model year.
WORDS_SQL = """CASE WHEN year IS NULL AND model_year IS NOT NULL
THEN search_words || array_to_tsvector(ARRAY[model_year::text]) ELSE search_words END"""
MAX_WORDS = 10
MIN_PREFIX_CHARS = 3
MAX_NAME_WORDS = 3
MIN_MISSPELT_CHARS = 5

# Words are folded and split as the SQL function search_words_v1 does.
_FOLDING = str.maketrans("ёäöüéëš", "еaouees")
_SEPARATOR = re.compile(r"[^0-9a-zа-я.]+|(?<![0-9])\.|\.(?![0-9])")

_FILLER = re.compile(r"в|во|на|из|и|г\.?|год[ау]?|купить|б/?у|авто|автомобиль|машин[ау]|цвета?|город[еа]?")
_YEAR_SUFFIX = re.compile(r"(?<=\d{4})г(?:ода?|\.?в)?\b\.?")
_ADJECTIVE = re.compile(r"([а-я]{3,})(?:ая|яя|ое|ее|ые|ие|ого|его|ую|юю)")
_NOUN = re.compile(r"([а-я]{4,})[аеиуы]")
_BADGE = re.compile(r"([a-z]{1,3})(\d{2,3})")
_ENGINE_LETTERS = ("", "d", "e", "h", "i", "l", "li", "t")
_ALIKE_SOUNDS = str.maketrans("оэеёяйы", "аааааии", "ьъ -")


class Word(NamedTuple):
    text: str  # It holds only letters, digits and dots.
    is_prefix: bool = False


class Group(NamedTuple):
    needs_all: bool  # Otherwise any one part will do, and a group without parts matches nothing.
    parts: tuple["Pattern", ...]


Pattern: TypeAlias = Word | Group
NOTHING = Group(needs_all=False, parts=())


def search_words(text: str) -> list[str]:
    return list(filter(None, _SEPARATOR.split(text.lower().translate(_FOLDING))))


@lru_cache(maxsize=4096)
def read_words(q: str) -> Pattern:
    """Returns a pattern where every word must match, in any spelling. Without words, nothing matches."""
    terms = [each for each in map(_any_spelling, _terms(q)) if each]
    return _all_of(terms) if terms else NOTHING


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


def _terms(q: str) -> list[str]:
    words = _YEAR_SUFFIX.sub("", q.lower()).split()[:MAX_WORDS]
    terms = []
    while words:
        length = _name_length(words)
        terms.append(" ".join(words[:length]))
        words = words[length:]
    return [term for term in terms if not _FILLER.fullmatch(term)] or terms


def _name_length(words: list[str]) -> int:
    """Returns how many words at the start make one name, such as "ленд ровер"."""
    lengths = range(min(MAX_NAME_WORDS, len(words)), 1, -1)
    return next((length for length in lengths if any(_names(" ".join(words[:length])))), 1)


@lru_cache(maxsize=4096)
def _names(text: str) -> tuple[str | None, ...]:
    exact = (canonical_make(text), canonical_model(text))
    return exact if any(exact) else (_names_by_sound().get(_sound(text)),)


def _sound(text: str) -> str:
    """Returns a key that the Russian spellings of one name share: тойота and тайота, рендж and рэнж."""
    return re.sub(r"(.)\1", r"\1", text.replace("дж", "ж").translate(_ALIKE_SOUNDS))


@cache
def _names_by_sound() -> dict[str, str]:
    russian = (pair for pair in shipped_table().aliases if re.fullmatch("[а-яё -]+", pair[0].lower()))
    return {_sound(alias.lower()): name for alias, name in russian if len(alias) >= MIN_MISSPELT_CHARS}


@lru_cache(maxsize=4096)
def _any_spelling(typed: str) -> Pattern | None:
    latin = [" ".join(latin_spellings(word)[:1] or [word]) for word in search_words(typed)]
    spellings = [typed, *_names(typed), *latin_spellings(typed), " ".join(latin), *_base_forms(typed)]
    word_lists = (search_words(each) for each in spellings if each)
    choices = [_all_of(map(_word_pattern, words)) for words in word_lists if words]
    return _any_of(choices) if choices else None


def _base_forms(word: str) -> list[str]:
    """Returns what the stored word would be: чёрный for чёрная, москв… for москве, q7 for ку7."""
    plain = word.translate(_FOLDING)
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
