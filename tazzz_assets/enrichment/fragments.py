"""Translating text that is built of known fragments, such as a trim's name."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from tazzz_assets.enrichment.caching import MAX_TEXT_CHARS
from tazzz_assets.enrichment.glossary.vocabulary import term_key
from tazzz_assets.listings.scripts import FOREIGN, PRIVATE_USE

FOREIGN_CHAR = FOREIGN.pattern.removesuffix("+")

_MAX_FRAGMENT_TOKENS = 24
_MARKS = r"()\[\],/;:"
# Chinese and Korean need no spaces, so each character is a token; other text goes by whole words.
_TOKEN = re.compile(rf"{FOREIGN_CHAR}|[{_MARKS}]|(?:(?!{FOREIGN_CHAR})[^\s{_MARKS}])+")
_HANGUL_WORD = re.compile("[가-힣]+")
_EMPTY_BRACKETS = re.compile(r"\( ?\)|\[ ?\]")
_TIGHT_BRACKET = re.compile(r"(?<=\w)(?=\( )")
_LOOSE_SPACE = re.compile(r"(?<=[(\[]) | (?=[)\],;:])")


class Piece(NamedTuple):
    text: str
    is_known: bool  # The glossary's value if so, else the source text.


class _Span(NamedTuple):
    start: int
    end: int
    value: str | None


def clean(text: str) -> str:
    """Plain-width text of a term's length, with single spaces and no private-use characters."""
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
    """The split that leaves the fewest tokens unknown; among those, the longest fragment comes first."""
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
    """Fragments found inside a Korean word that stays partly unknown: the 밴 (van) of 어드밴스."""
    span_at = {span.start: span for span in spans}
    torn: set[_Span] = set()
    for word in _HANGUL_WORD.finditer(text):
        inside = [span_at[start] for start in range(*word.span()) if start in span_at]
        if any(span.value is None for span in inside):
            torn.update(span for span in inside if span.end <= word.end())
    return torn
