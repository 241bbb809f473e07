"""Forgives how a word is typed: its Russian ending, its script, a slip, and the wrong keyboard layout."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Generic, TypeVar

Meant = TypeVar("Meant")

# Shorter words lie too close to each other for a guess.
MIN_ALIKE_CHARS, MIN_MISSPELT_CHARS, MAX_MISSPELT_CHARS = 4, 5, 24
MIN_MISSPELT_STEM_CHARS = 6
# A word of this length may also miss its first letter, or have two faults.
MIN_LONG_CHARS = 8

_ENDING = re.compile(
    "(?<=[а-я]{3})(?:[ыи]ми|[ая]ми|[ое]го|[ое]му|[ыио]й|[ая]я|[оыи]е|[ую]ю|[ыиая]х|[оеыиа]м|[ое]в|ей|ью|[аяуюыиеоьй])$"
)
_LATIN_KEYS, _RUSSIAN_KEYS = "qwertyuiop[]asdfghjkl;'zxcvbnm,.`", "йцукенгшщзхъфывапролджэячсмитьбюе"
_TO_RUSSIAN = str.maketrans(_LATIN_KEYS + '{}:"<>~', _RUSSIAN_KEYS + "хъжэбюе")
_TO_LATIN = str.maketrans(_RUSSIAN_KEYS[:-1], _LATIN_KEYS[:-1])
_NUMBER_OR_TEXT = re.compile(r"(\d[.,]\d)|((?:(?!\d[.,]\d).)+)")
_LATIN_SOUNDS = {"sch": "ш", "sh": "ш", "zh": "ж", "ch": "ч", "kh": "х", "ph": "ф", "ck": "к", "дж": "ж"}
_LETTER_GROUP = re.compile("|".join(_LATIN_SOUNDS) + "|c(?=[eiy])")
_SOUNDS = str.maketrans(
    dict(zip("abcdefghijklmnopqrstuvwyzоэеюйыщ", "абкдифгхижклмнапкрстуввизаииуииш", strict=True))
    | {"x": "кс", "я": "иа", "ц": "с", "ь": "", "ъ": ""}
)
_DOUBLED = re.compile(r"(\D)(?=\1)")
_DIGITS = re.compile(r"\d+")
_CODE_LETTERS = [
    str.maketrans("абвгдезиклмнопртуфэжцсх", f"abvgdeziklmnoprtufegc{ambiguous}")
    for ambiguous in ("sx", "cx", "sh")
]
_LETTER_NAMES = {"ку": "q", "кью": "q", "икс": "x", "эс": "s", "ай": "i", "джи": "g", "эм": "m", "ка": "k"}
_LETTER_NAME = re.compile(rf"^(?:{'|'.join(_LETTER_NAMES)})(?=\d)")


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Returns a Russian word without its ending, and any other as it is."""
    return _ENDING.sub("", word)


def sound(text: str) -> str:
    """Returns a key that one name's spellings share in both scripts: Toyota, тойота and тайота."""
    return "".join(map(_word_sound, text.split()))


@lru_cache(maxsize=4096)
def _word_sound(word: str) -> str:
    grouped = _LETTER_GROUP.sub(lambda found: _LATIN_SOUNDS.get(found[0], "с"), word)
    return _DOUBLED.sub("", grouped.translate(_SOUNDS))


def latin_codes(text: str) -> list[str]:
    """Returns the codes that Russian letters may spell by their sound: gls for глс, and q7 for ку7."""
    named = _LETTER_NAME.sub(lambda found: _LETTER_NAMES[found[0]], text)
    return [code for letters in _CODE_LETTERS if (code := named.translate(letters)).isascii()]


def in_other_layout(text: str) -> str:
    """Returns what the same keys type in the other layout. A decimal number is the same in both."""
    if not any(map(str.isalpha, text)):
        return text
    # No Latin name has the brackets and commas that these letters' keys give.
    if not text.isascii() and not set(text).isdisjoint("хъжэб"):
        return text
    keys = _TO_RUSSIAN if text.isascii() else _TO_LATIN
    return _NUMBER_OR_TEXT.sub(lambda found: found[1] or found[2].translate(keys), text)


class Speller(Generic[Meant]):
    """Finds what a word means by its sound, or despite a slip. A look-up's cost is bounded by the word."""

    def __init__(self, spellings: Iterable[tuple[str, Meant]]) -> None:
        self._meanings: dict[str, list[Meant]] = {}
        self._spellings: dict[str, list[str]] = {}
        whole_keys = set()
        for text, meant in spellings:
            whole_keys.add(sound(text))
            for form in dict.fromkeys((text, stem(text))):
                self._spellings.setdefault(key := sound(form), []).append(form.replace(" ", ""))
                if meant not in (meanings := self._meanings.setdefault(key, [])):
                    meanings.append(meant)
        self._sorted_keys = sorted(self._meanings)
        # Two words are a slip apart if they are alike once each has lost at most one letter.
        self._keys_by_remainder: dict[str, list[str]] = {}
        for key in self._sorted_keys:
            is_telling = len(key) >= (MIN_ALIKE_CHARS if key in whole_keys else MIN_MISSPELT_STEM_CHARS)
            for remainder in _remainders(key) if is_telling else ():
                self._keys_by_remainder.setdefault(remainder, []).append(key)

    def alike(self, text: str) -> list[Meant]:
        """Returns the meanings of the spellings that sound the same, with any Russian ending."""
        if not MIN_ALIKE_CHARS <= len(text) <= MAX_MISSPELT_CHARS:
            return []
        if len(key := sound(text)) == 1:  # A key that was held down names no Lincoln Z.
            return []
        if whole := self._meanings.get(key):
            return whole
        base = stem(text)
        return self._meanings.get(sound(base), []) if MIN_ALIKE_CHARS <= len(base) < len(text) else []

    def starting_with(self, text: str) -> Iterator[Meant]:
        """Yields the meanings of the spellings that begin with the text's sound."""
        if len(typed := sound(text)) >= MIN_ALIKE_CHARS:
            start, end = (bisect_left(self._sorted_keys, each) for each in (typed, f"{typed}\U0010ffff"))
            yield from (meant for key in self._sorted_keys[start:end] for meant in self._meanings[key])

    def near(self, text: str) -> Iterator[Meant]:
        """Yields the meanings of the spellings that are a slip away, the longest first."""
        if not MIN_MISSPELT_CHARS <= len(text) <= MAX_MISSPELT_CHARS:
            return
        typed = sound(text)
        keys = {key for remainder in _remainders(typed) for key in self._keys_by_remainder.get(remainder, ())}
        for key in sorted(keys, key=lambda each: (-len(each), each)):
            if _is_slip(typed, key) and self._is_near_by_letters(text, key):
                yield from self._meanings[key]

    def _is_near_by_letters(self, text: str, key: str) -> bool:
        """Tells whether the letters are a slip apart too. By sound alone, Рязань would be a Ravon."""
        if len(text) >= MIN_LONG_CHARS and not text.isascii():
            return True
        own = _remainders(text.replace(" ", ""))
        return any(not own.isdisjoint(_remainders(each)) for each in self._spellings[key])


def _remainders(key: str) -> set[str]:
    return {key[:place] + key[place + 1 :] for place in range(len(key) + 1)}


def _is_slip(typed: str, key: str) -> bool:
    """Tells whether two keys that share a remainder differ as typos do. People get a first letter right."""
    if _DIGITS.findall(typed) != _DIGITS.findall(key):
        return False
    if typed[:1] != key[:1] and len(key) < MIN_LONG_CHARS - 1:
        return False
    if len(typed) != len(key) or len(key) > MIN_LONG_CHARS:
        return True
    first, *others = [place for place in range(len(key)) if typed[place] != key[place]] or [0]
    return not others or (others == [first + 1] and sorted(typed) == sorted(key))
