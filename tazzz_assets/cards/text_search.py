"""Turns a visitor's `q` into a tsquery over `parsed_cars.search_words`."""

import re

from tazzz_assets.enrichment.spelling import canonical_make, canonical_model, latin_spellings

MAX_WORDS = 10
MIN_PREFIX_CHARS = 3
MAX_NAME_WORDS = 3

# The same folding and cutting as the SQL function search_words_v1.
_FOLDING = str.maketrans("ёäöüéëš", "еaouees")
_SEPARATOR = re.compile(r"[^0-9a-zа-я.]+|(?<![0-9])\.|\.(?![0-9])")


def search_words(text: str) -> list[str]:
    return list(filter(None, _SEPARATOR.split(text.lower().translate(_FOLDING))))


def to_tsquery(q: str) -> str:
    """Every word must match, as typed or in a Latin spelling. Without words, nothing matches."""
    words = q.lower().split()[:MAX_WORDS]
    terms = []
    while words:
        length = _name_length(words)
        terms.append(_any_spelling(" ".join(words[:length])))
        words = words[length:]
    return " & ".join(filter(None, terms))


def _name_length(words: list[str]) -> int:
    """How many words at the start make one name, such as "ленд ровер"."""
    lengths = range(min(MAX_NAME_WORDS, len(words)), 1, -1)
    return next((length for length in lengths if any(_names(" ".join(words[:length])))), 1)


def _names(text: str) -> list[str | None]:
    return [canonical_make(text), canonical_model(text)]


def _any_spelling(typed: str) -> str | None:
    latin = [" ".join(latin_spellings(word)[:1] or [word]) for word in search_words(typed)]
    spellings = [typed, *_names(typed), *latin_spellings(typed), " ".join(latin)]
    choices = dict.fromkeys(" & ".join(map(_lexeme, search_words(each))) for each in spellings if each)
    return f"({' | '.join(filter(None, choices))})" if any(choices) else None


def _lexeme(word: str) -> str:
    """The word holds only letters, digits and dots, so it cannot break out of its quotes."""
    is_prefix = len(word) >= MIN_PREFIX_CHARS and not word[-1].isdigit()
    return f"'{word}':*" if is_prefix else f"'{word}'"
