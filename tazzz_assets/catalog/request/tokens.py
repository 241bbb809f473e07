"""Cuts a request into words, numbers and phrases, and says what each phrase means."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from tazzz_assets.catalog.request.phrases import MAX_PHRASE_WORDS, MEANINGS, WORDS, Mark, Meaning, Unit
from tazzz_assets.catalog.request.spelling import MIN_MISSPELT_CHARS, Speller, stem

# The rest of a longer request is not read, which bounds the work.
MAX_CHARS, MAX_TOKENS = 200, 32
# Guessing costs the most, so it ends after this many words for which it found nothing.
MAX_GUESSES = 4

_NUMBER = r"\d{1,12}(?:\.\d{1,3})?"
_VIN = re.compile(r"(?<![^\W_])(?=\w*\d{4}\b)(?=\w*[^\W\d])[a-hj-npr-z\dавекмнрстух]{17}(?![^\W_])", re.I)
_VIN_LETTERS = str.maketrans("авекмнрстух", "abekmhpctyx")
_COUNTED = {"двух": 2, "трех": 3, "четырех": 4, "пяти": 5, "шести": 6, "семи": 7, "восьми": 8, "девяти": 9}
_ORDINALS = {"перв": 1, "втор": 2, "трет": 3, "четверт": 4, "пят": 5, "шест": 6, "седьм": 7, "восьм": 8}
_REWRITES: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Only an amount ends in 000 or follows a bound, so "рав 4 150 лс" keeps its two numbers.
        (
            r"(?<![\w.])\d{1,3}(?:[ .,]\d{3}){0,2}[ .,]000(?!\d)"
            r"|(?<=\b(?:до|от) )\d{1,3}(?: \d{3}){1,3}(?!\d)",
            lambda found: re.sub(r"\D", "", found[0]),
        ),
        (r"(?<![\w.,])(\d{1,2}),(\d{1,2})(?![\d,])", r"\1.\2"),
        (r"(?<=\d)(?:-?(?:го|ой|ий|ый|ая|ое|ми|ти)|-[еяймх])\b", ""),
        (r"(?<=\d) ?л(?:\. ?|/)с\b", " лс"),
        (r"\bб/у\b", "бу"),
        (r"\bбез пробега\b(?! по)", "до 1000 км"),
        (r"(?:(?<=\b(?:до|от|за) \d)|(?<=\d\.\d))м\b", " млн"),
        (r"(?<=\d )л с\b(?! \w)", "лс"),
        (rf"\b({'|'.join(_COUNTED)})(?=местн|литров)", lambda found: f"{_COUNTED[found[1]]} "),
        (rf"\b({'|'.join(_ORDINALS)})\w+(?= поколен)", lambda found: str(_ORDINALS[found[1]])),
        (r"\bпол[ -]?(?=миллион|лям)", "0.5 "),
        (r"\b(до|от|за|около) (?=миллион|лям|млн)", r"\1 1 "),
    )
]
# A dash is a token beside a space, or before a number that follows no name: in "2-3 млн", but not in "rav-4".
_TOKEN = re.compile(r"(?:\d\.\d|[^\W_])+|[,/+₽$€]|(?<= )[-–—]|(?:(?<![^\W\d]{2})|(?<=лн|ыс))[-–—](?=\d)")
_NUMBER_AND_SUFFIX = re.compile(rf"({_NUMBER})(\D.*)?")
_SIGNS = {",": Mark.OR, "/": Mark.OR, "+": Mark.AND_MORE} | dict.fromkeys("-–—", Mark.DASH)
_ENGINE_SUFFIXES = dict.fromkeys(("l", "t", "т", "i"), ("л",)) | dict.fromkeys(
    ("d", "д", "tdi", "crdi"), ("л", "diesel")
)
_FIRST_STEMS = {stems[0] for stems in MEANINGS}
_STEMS = {each for stems in MEANINGS for each in stems}


@dataclass(slots=True)
class Token:
    text: str
    whole: str = ""  # It is the word that a number was cut from, such as 110km.
    meaning: Meaning | None = None
    is_guess: bool = False
    is_read: bool = False

    @property
    def number(self) -> float | None:
        return self.meaning if isinstance(self.meaning, float) else None

    @property
    def is_decimal(self) -> bool:
        """Tells whether it is such as 2.0, which is no name, though its key is that of the generation 20."""
        return "." in self.text


def take_vins(q: str) -> tuple[tuple[str, ...], str]:
    """Returns the VINs in a request, and the rest of it."""
    vins = (found.lower().translate(_VIN_LETTERS).upper() for found in _VIN.findall(q))
    return tuple(dict.fromkeys(vins)), _VIN.sub(" ", q)


def folded(q: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", q).lower().replace("ё", "е")[:MAX_CHARS].split())


def chunks_of(text: str) -> list[str]:
    """Splits folded text at its spaces, with each number written in one way."""
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.split()[:MAX_TOKENS]


def tokens_of(chunks: Sequence[str], is_known: Callable[[str], bool]) -> list[Token]:
    """Returns the tokens, a phrase as one. A word that `is_known` is never taken for a typo."""
    words = [word for chunk in chunks for word in _words(chunk)][:MAX_TOKENS]
    stems = list(_phrase_stems(words, is_known))
    tokens, start = [], 0
    while start < len(words):
        token, length = words[start], 1
        for length in range(MAX_PHRASE_WORDS if stems[start] in _FIRST_STEMS else 1, 0, -1):
            if meaning := MEANINGS.get(tuple(stems[start : start + length])):
                phrase = words[start : start + length]
                token.text, token.meaning = " ".join(word.text for word in phrase), meaning
                break
        else:
            is_number = token.text.isascii() and re.fullmatch(_NUMBER, token.text)
            token.meaning = float(token.text) if is_number else _SIGNS.get(token.text)
        tokens.append(token)
        start += length
    return tokens


def _words(chunk: str) -> Iterator[Token]:
    """Yields a chunk's words. A unit is parted from its number, but 520d, 530l and Audi's 4K stay whole."""
    for word in _TOKEN.findall(f" {chunk}"):
        number, suffix = found.groups() if (found := _NUMBER_AND_SUFFIX.fullmatch(word)) else ("", None)
        if suffix is None:
            yield Token(word)
        elif "." in number and suffix in _ENGINE_SUFFIXES:
            yield from (Token(number, word), *map(Token, _ENGINE_SUFFIXES[suffix]))
        elif (unit := MEANINGS.get((stem(suffix),))) and isinstance(unit, Unit) and suffix != "l":
            is_code = len(word) == 2 and unit.quantity is None
            yield from [Token(word)] if is_code else [Token(number, word), Token(suffix)]
        else:
            yield Token(word)


def _phrase_stems(words: Sequence[Token], is_known: Callable[[str], bool]) -> Iterator[str]:
    """Yields each word's stem, or that of the word of a phrase which it misspells."""
    speller, guesses_left = phrase_speller(), MAX_GUESSES
    for word in words:
        base, meant = stem(word.text), None
        if guesses_left and base not in _STEMS and word.text.isalpha() and not is_known(word.text):
            meant = next(iter(speller.alike(word.text) or speller.near(word.text)), None)
            word.is_guess, guesses_left = meant is not None, guesses_left - (meant is None)
        yield meant or base


@cache
def phrase_speller() -> Speller[str]:
    return Speller((word, stem(word)) for word in WORDS if len(word) >= MIN_MISSPELT_CHARS)
