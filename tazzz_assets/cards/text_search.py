"""Turns a visitor's `q` into a tsquery over `parsed_cars.search_words`."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from tazzz_assets.enrichment.glossary.catalogue import shipped_catalogue
from tazzz_assets.enrichment.spelling import canonical_make, canonical_model, latin_spellings

MAX_WORDS = 10
MIN_PREFIX_CHARS = 3
MAX_NAME_WORDS = 3
MIN_MISSPELT_CHARS = 5

# The same folding and cutting as the SQL function search_words_v1.
_FOLDING = str.maketrans("ёäöüéëš", "еaouees")
_SEPARATOR = re.compile(r"[^0-9a-zа-я.]+|(?<![0-9])\.|\.(?![0-9])")

_FILLER = re.compile(r"в|во|на|из|и|г\.?|год[ау]?|купить|б/?у|авто|автомобиль|машин[ау]|цвета?|город[еа]?")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")
_YEAR_MARK = re.compile(r"(?<=\d{4})г(?:ода?|\.?в)?\b\.?")
_ADJECTIVE = re.compile(r"([а-я]{3,})(?:ая|яя|ое|ее|ые|ие|ого|его|ую|юю)")
_NOUN = re.compile(r"([а-я]{4,})[аеиуы]")
_BADGE = re.compile(r"([a-z]{1,3})(\d{2,3})")
_ENGINE_LETTERS = ("", "d", "e", "h", "i", "l", "li", "t")
_ALIKE_SOUNDS = str.maketrans("оэеёяйы", "аааааии", "ьъ -")


def search_words(text: str) -> list[str]:
    return list(filter(None, _SEPARATOR.split(text.lower().translate(_FOLDING))))


def to_tsquery(q: str) -> str:
    """Every word must match, as typed or in a Latin spelling. Without words, nothing matches."""
    return " & ".join(filter(None, map(_any_spelling, _terms(q))))


class Names(NamedTuple):
    """The make, model and year that most cars with some words will have."""

    values: dict[str, str]  # By column, in lower case.
    are_all_words: bool
    narrowest_tsquery: str  # Of the model if one is named, else of all the words.


def names_in(q: str) -> Names:
    terms, narrowest = _terms(q), to_tsquery(q)
    values: dict[str, str] = {}
    for term in terms:
        name = next(filter(None, _names(term)), "" if "make" in values else _make_starting(term))
        if _YEAR.fullmatch(term):
            values.setdefault("year", term)
        elif canonical_make(name) and "make" not in values:
            values["make"] = name.lower()
        elif name and "model" not in values:  # Solaris is a make, but after Hyundai it is a model.
            values["model"] = name.lower()
            narrowest = _any_spelling(term) or narrowest
    return Names(values, len(values) == len(terms), narrowest)


def _terms(q: str) -> list[str]:
    words = _YEAR_MARK.sub("", q.lower()).split()[:MAX_WORDS]
    terms = []
    while words:
        length = _name_length(words)
        terms.append(" ".join(words[:length]))
        words = words[length:]
    return [term for term in terms if not _FILLER.fullmatch(term)] or terms


def _name_length(words: list[str]) -> int:
    """How many words at the start make one name, such as "ленд ровер"."""
    lengths = range(min(MAX_NAME_WORDS, len(words)), 1, -1)
    return next((length for length in lengths if any(_names(" ".join(words[:length])))), 1)


@lru_cache(maxsize=4096)
def _names(text: str) -> tuple[str | None, ...]:
    exact = (canonical_make(text), canonical_model(text))
    return exact if any(exact) else (_names_by_sound().get(_sound(text)),)


def _sound(text: str) -> str:
    """The same for the ways that Russians spell one foreign name: тойота and тайота, рендж and рэнж."""
    return re.sub(r"(.)\1", r"\1", text.replace("дж", "ж").translate(_ALIKE_SOUNDS))


@cache
def _names_by_sound() -> dict[str, str]:
    russian = (pair for pair in shipped_catalogue().aliases if re.fullmatch("[а-яё -]+", pair[0].lower()))
    return {_sound(alias.lower()): name for alias, name in russian if len(alias) >= MIN_MISSPELT_CHARS}


@lru_cache(maxsize=4096)
def _make_starting(term: str) -> str:
    """For a word that is still being typed. Empty unless it fits just one make."""
    names = {make.name for make in shipped_catalogue().makes.values() if make.name.lower().startswith(term)}
    return names.pop() if len(names) == 1 and len(term) >= MIN_PREFIX_CHARS else ""


@lru_cache(maxsize=4096)
def _any_spelling(typed: str) -> str | None:
    latin = [" ".join(latin_spellings(word)[:1] or [word]) for word in search_words(typed)]
    spellings = [typed, *_names(typed), *latin_spellings(typed), " ".join(latin), *_base_forms(typed)]
    word_lists = (dict.fromkeys(search_words(each)) for each in spellings if each)
    choices = dict.fromkeys(" & ".join(map(_lexemes, words)) for words in word_lists)
    return f"({' | '.join(filter(None, choices))})" if any(choices) else None


def _base_forms(word: str) -> list[str]:
    """What the stored word would be: чёрный for чёрная, москв… for москве, q7 for ку7."""
    plain = word.translate(_FOLDING)
    if adjective := _ADJECTIVE.fullmatch(plain):
        return [adjective[1] + ending for ending in ("ый", "ий", "ой")]
    if noun := _NOUN.fullmatch(plain):
        return [noun[1]]
    return [f"q{plain[2:]}"] if re.fullmatch(r"ку\d+", plain) else []


def _lexemes(word: str) -> str:
    """The word holds only letters, digits and dots, so it cannot break out of its quotes."""
    if badge := _BADGE.fullmatch(word):
        return f"({_with_engine_letters(word)} | '{badge[1]}' & {_with_engine_letters(badge[2])})"
    if re.fullmatch(r"\d{3}", word):
        return _with_engine_letters(word)
    return f"'{word}':*" if len(word) >= MIN_PREFIX_CHARS and not word[-1].isdigit() else f"'{word}'"


def _with_engine_letters(word: str) -> str:
    """520 finds 520d. As a prefix, 200 would find the year 2005."""
    return "(" + " | ".join(f"'{word}{letters}'" for letters in _ENGINE_LETTERS) + ")"
