"""Translating one term (a colour, a place, an option, a trim), whole or by its known fragments."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from tazzz_assets.enrichment.glossary.vocabulary import (
    MAX_TEXT_CHARS,
    Domain,
    Glossary,
    bounded_cache,
    term_key,
)
from tazzz_assets.listings.scripts import FOREIGN, FOREIGN_CHAR, PRIVATE_USE, has_foreign, romanise

_MAX_FRAGMENT_TOKENS = 24
_PUNCTUATION = r"()\[\],/;:"
# Chinese and Korean need no spaces, so each character is a token; other text goes by whole words.
_TOKEN = re.compile(rf"{FOREIGN_CHAR}|[{_PUNCTUATION}]|(?:(?!{FOREIGN_CHAR})[^\s{_PUNCTUATION}])+")
_HANGUL_WORD = re.compile("[가-힣]+")
_EMPTY_BRACKETS = re.compile(r"\( ?\)|\[ ?\]")
_TIGHT_BRACKET = re.compile(r"(?<=\w)(?=\( )")
_LOOSE_SPACE = re.compile(r"(?<=[(\[]) | (?=[)\],;:])")

_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)
_LATIN = re.compile("[a-z]", re.IGNORECASE)
_CAPITALISED_RUSSIAN = re.compile("[А-ЯЁ][а-яё]")
_LABELS = (Domain.COLOR, Domain.OPTION)  # These stand alone, so they are capitalised and must be Russian.
_CITY_SUFFIXES = ("특별시", "광역시", "시", "市")

# Engines, gearboxes and drives are codes (`TDI`, `xDrive`, `2.0T`), and translations are in lower case.
_NAME = re.compile(r"[A-ZÀ-Þ][a-zà-ÿ']{2,}(?:-[A-Za-z][a-z]+)?|[A-Z]{5,}|[a-z]{5,}|[А-ЯЁ][а-яё]{3,}")


class Piece(NamedTuple):
    text: str
    is_known: bool  # The glossary's value if so, else the source text.


class _Span(NamedTuple):
    start: int
    end: int
    value: str | None


def clean(text: str) -> str:
    """Returns plain-width text of a term's length, with single spaces and no private-use characters."""
    text = text.strip()[:MAX_TEXT_CHARS]
    if not text.isascii():
        # Normalising all of it would also turn `№` into `No` and `³` into `3`.
        text = FOREIGN.sub(lambda run: unicodedata.normalize("NFKC", run.group()), PRIVATE_USE.sub("", text))
    return " ".join(text.split())


def join_words(words: list[str]) -> str:
    line = _EMPTY_BRACKETS.sub("", " ".join(filter(None, words)))
    line = _TIGHT_BRACKET.sub(" ", " ".join(line.split()))
    return _LOOSE_SPACE.sub("", line).strip(" ,;")


def split_fragments(text: str, table: Mapping[str, str]) -> list[Piece]:
    """Splits text into the fragments that the table knows, and the unknown text between them."""
    spans = _best_cover(list(_TOKEN.finditer(text)), table)
    torn = _in_torn_words(text, spans)
    pieces: list[Piece] = []
    for is_known, group in groupby(spans, key=lambda span: span.value is not None and span not in torn):
        run = list(group)
        if is_known:
            pieces.extend(Piece(span.value or "", True) for span in run)
        else:
            pieces.append(Piece(text[run[0].start : run[-1].end], False))
    return pieces


def _best_cover(tokens: list[re.Match[str]], table: Mapping[str, str]) -> list[_Span]:
    """Returns the split that leaves the fewest tokens unknown; of those, the one with the longest start."""
    keys = [term_key(token.group()) for token in tokens]
    unknown_from = [0] * (len(tokens) + 1)
    choices: dict[int, tuple[int, str | None]] = {}
    for first in reversed(range(len(tokens))):
        unknown_from[first] = unknown_from[first + 1] + 1
        choices[first] = (first + 1, None)
        key = ""
        for end, part in enumerate(keys[first : first + _MAX_FRAGMENT_TOKENS], start=first + 1):
            key += part
            if key in table and unknown_from[end] <= unknown_from[first]:
                unknown_from[first] = unknown_from[end]
                choices[first] = (end, table[key])
    spans = []
    first = 0
    while first < len(tokens):
        end, value = choices[first]
        spans.append(_Span(tokens[first].start(), tokens[end - 1].end(), value))
        first = end
    return spans


def _in_torn_words(text: str, spans: list[_Span]) -> set[_Span]:
    """Returns the fragments inside a Korean word that stays partly unknown: the 밴 (van) of 어드밴스."""
    span_at = {span.start: span for span in spans}
    torn: set[_Span] = set()
    for word in _HANGUL_WORD.finditer(text):
        inside = [span_at[start] for start in range(*word.span()) if start in span_at]
        if any(span.value is None for span in inside):
            torn.update(span for span in inside if span.end <= word.end())
    return torn


class Translation(NamedTuple):
    text: str  # "" when the source says nothing worth showing.
    missing: tuple[str, ...] = ()  # Each is "domain:term".


@bounded_cache
def translate_term(glossary: Glossary, domain: Domain, source: str) -> Translation:
    term = clean(source)
    if (value := glossary.get(domain, term)) is not None:
        return Translation(romanise(value))
    if domain is Domain.CITY:
        return _translate_place(glossary, term)
    if domain is not Domain.TRIM and not has_foreign(term) and _CYRILLIC.search(term):
        return Translation(_capitalised(term) if domain in _LABELS else term)

    pieces = split_fragments(term, glossary.table(domain))
    unknown = " ".join(piece.text for piece in pieces if not piece.is_known)
    missing = [run for run in FOREIGN.findall(unknown) if any(map(str.isalpha, run))]
    if domain in _LABELS and not has_foreign(term) and _LATIN.search(unknown):
        missing = [term]
    words = [piece.text for piece in pieces] if domain is Domain.TRIM else _as_one_phrase(pieces)
    text = join_words([romanise(word) for word in words])
    return Translation(
        _capitalised(text) if domain in _LABELS else text, tuple(f"{domain}:{run}" for run in missing)
    )


def _translate_place(glossary: Glossary, place: str) -> Translation:
    if not has_foreign(place):
        return Translation(place)
    names, missing = [], []
    for word in place.replace(",", " ").split():
        values = (glossary.get(Domain.CITY, word.removesuffix(end)) for end in ("", *_CITY_SUFFIXES))
        name = next((value for value in values if value is not None), None)
        if name is None and has_foreign(word):
            missing.append(f"{Domain.CITY}:{word}")
        names.append(romanise(word if name is None else name).strip())
    return Translation(", ".join(dict.fromkeys(filter(None, names))), tuple(missing))


def _as_one_phrase(pieces: list[Piece]) -> list[str]:
    """Returns the words with only the first capitalised; entries are capitalised to stand alone."""
    words = [piece.text for piece in pieces if piece.text]
    return words[:1] + [
        word[0].lower() + word[1:] if _CAPITALISED_RUSSIAN.match(word) else word for word in words[1:]
    ]


def _capitalised(text: str) -> str:
    # A Latin name keeps its own case: `iDrive`.
    return text[0].upper() + text[1:] if _CYRILLIC.match(text) else text


@bounded_cache
def canonical_trim(glossary: Glossary, trim_ru: str | None) -> str | None:
    """Returns the equipment grade: the trim without its engine, gearbox, drive and body. It may be ""."""
    if trim_ru is None:
        return None
    names = []
    for text, is_known in split_fragments(clean(trim_ru), glossary.table(Domain.GRADE)):
        if is_known:
            names.append(text)
        else:
            words = re.split(r"[\s()\[\],/;:]+", text)
            names.extend(word.capitalize() for word in words if _NAME.fullmatch(word))
    return " ".join(dict.fromkeys(filter(None, names)))
