"""Finding the table's makes and models in a platform's text and in a visitor's words."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from anyascii import anyascii

from tazzz_assets.listings.scripts import FOREIGN_CHAR, has_foreign
from tazzz_assets.vehicles.model import LOOK_ALIKES, Make, Model, name_key
from tazzz_assets.vehicles.table import VehicleTable, table_in_force

_TOKEN = re.compile(rf"(?=\w){FOREIGN_CHAR}|(?:\d\.\d|(?!{FOREIGN_CHAR})[^\W_])+")
# Chinese platforms list imported and electrified cars as series of their own. Neither is a generation.
_NOT_GENERATION = re.compile("进口|新能源|[()]")
_MAX_NAME_TOKENS = 12
_MAX_TEXT_CHARS = 200  # A name further into the text than this is not what the text names.
_DISTINCTIVE_LETTERS = 5

_token_key = lru_cache(maxsize=10_000)(name_key)

_WORD_BREAK = re.compile("[ -]")
_RUSSIAN = re.compile("[а-яё]")
_MAX_CODE_LETTERS = 3  # `хс` may be XC by its shape, but `москва` is not `mockba`.


class NameSpan(NamedTuple):
    start: int
    end: int
    key: str


class ModelMatch(NamedTuple):
    model: Model
    generation: str = ""  # What the text says around the model's name.
    designation: str = ""  # The text, when it names an engine (`G 500`) rather than the model.
    matched_chars: int = 0


def spans(text: str) -> Iterator[NameSpan]:
    """Yields every run of whole words; in Chinese and Korean each character counts as a word."""
    tokens = [(token, _token_key(token.group())) for token in _TOKEN.finditer(text[:_MAX_TEXT_CHARS])]
    for index, (first, _) in enumerate(tokens):
        key = ""
        for last, part in tokens[index : index + _MAX_NAME_TOKENS]:
            key += part
            yield NameSpan(first.start(), last.end(), key)


def leading_spans(text: str) -> list[NameSpan]:
    """Returns the runs of words that the text starts with, longest first."""
    tokens = list(islice(_TOKEN.finditer(text[:_MAX_TEXT_CHARS]), _MAX_NAME_TOKENS))
    if not tokens or tokens[0].start() > 0:
        return []
    keys = accumulate(_token_key(token.group()) for token in tokens)
    return [NameSpan(0, token.end(), key) for token, key in zip(tokens, keys, strict=True)][::-1]


def after(text: str, span: NameSpan) -> str:
    return text[span.end :].lstrip(" -·,!")


def find_make(table: VehicleTable, text: str) -> Make | None:
    make = table.makes.get(name_key(text))
    if make or not has_foreign(text):
        return make
    # A joint venture names the local partner first and the brand last: 北京奔驰, 上汽大众斯柯达.
    found = [span for span in spans(text) if span.key in table.makes]
    return table.makes[max(found, key=lambda span: (span.end, -span.start)).key] if found else None


def leading_makes(table: VehicleTable, text: str) -> list[tuple[Make, str]]:
    """Returns each make that the text may start with, and the rest of the text; longest spelling first."""
    return [
        (table.makes[span.key], after(text, span)) for span in leading_spans(text) if span.key in table.makes
    ]


def find_designation(make: Make, text: str) -> Model | None:
    keys = [span.key for span in leading_spans(text)]
    return next((model for pattern, model in make.designations if any(map(pattern.match, keys))), None)


def find_model(make: Make, text: str) -> ModelMatch | None:
    best = _longest_name(text, make.spellings)
    is_whole_name = best is not None and best.key == name_key(text)
    if not is_whole_name and (model := find_designation(make, text)):
        words = text.split()
        designation = " ".join(word for word in words if not has_foreign(word))
        return ModelMatch(model, " ".join(filter(has_foreign, words)), designation, len(text))
    return _match(make, text, best) if best else None


def find_model_of_any_make(table: VehicleTable, text: str) -> ModelMatch | None:
    """Finds a model whose name only one make uses, and that is more than a number or a short code."""
    best = _longest_name(text, table.models)
    if best is None or best.key.isdigit() or len(table.models[best.key]) > 1:
        return None
    is_telling = best.end - best.start > (1 if has_foreign(best.key) else 2) or best.key == name_key(text)
    make = table.makes[name_key(table.models[best.key][0].model.make)]
    return _match(make, text, best) if is_telling else None


def _longest_name(text: str, keys: Container[str]) -> NameSpan | None:
    found = (span for span in spans(text) if span.key in keys and _may_be_name(text, span))
    return max(found, key=lambda span: (len(span.key), -span.start), default=None)


def _may_be_name(text: str, span: NameSpan) -> bool:
    """Returns whether the span may be a model's name where it stands.

    A short Latin name counts only at the start: the `3` of an unknown `MX-3` is no Mazda3.
    """
    before = text[: span.start].strip(" (#")
    return (
        not before
        or has_foreign(before[-1] + span.key)
        or before.lower().endswith("new")
        or sum(map(str.isalpha, span.key)) >= _DISTINCTIVE_LETTERS
    )


def _match(make: Make, text: str, span: NameSpan) -> ModelMatch:
    spelling = make.spellings[span.key]
    before = text[: span.start].rstrip(" -·#")
    # 쿠퍼 S 컨트리맨 is a Countryman, with another of the make's names in front.
    other = next((first for first in leading_spans(before) if first.key in make.spellings), None)
    if other and has_foreign(other.key):
        before = f"{make.spellings[other.key].model.name} {after(before, other)}"
    around = _NOT_GENERATION.sub(" ", f"{before} {spelling.implied_generation} {after(text, span)}")
    return ModelMatch(spelling.model, " ".join(around.split()), matched_chars=span.end - span.start)


def canonical_make(text: str) -> str | None:
    make = find_make(table_in_force(), text)
    return make.name if make else None


def canonical_model(text: str) -> str | None:
    """Returns the model that a spelling means, or None if it is unknown or makes use it differently."""
    names = {spelling.model.name for spelling in table_in_force().models.get(name_key(text), ())}
    # The closest reading that leaves one name: `rx-8` is Mazda's RX-8, and `rx8` Roewe's RX8.
    for fold in (str.strip, str.casefold, name_key):
        meant = [name for name in names if fold(name) == fold(text)]
        if len(meant) == 1:
            return meant[0]
    return names.pop() if len(names) == 1 else None


def latin_spellings(word: str) -> list[str]:
    """Returns the lower-case Latin names that one search word may stand for, without the word itself."""
    names = _names_by_word(table_in_force()).get(name_key(word))
    if names is None:
        names = _transliterations(word) if _RUSSIAN.search(word) else [anyascii(word).lower()]
    return [name for name in dict.fromkeys(names) if name and name != word]


def _transliterations(word: str) -> list[str]:
    by_sound = anyascii(word.replace("кс", "x")).lower().replace("'", "")
    by_shape = word.translate(LOOK_ALIKES)
    is_code = len(word) <= _MAX_CODE_LETTERS or not word.isalpha()
    return [by_shape, by_sound] if is_code and by_shape.isascii() else [by_sound]


@lru_cache(maxsize=1)
def _names_by_word(table: VehicleTable) -> dict[str, list[str]]:
    """Indexes names by whole spellings, and by words that pair up: `ленд ровер`, `Land Rover`."""
    index: dict[str, list[str]] = {}
    for spelling, name in table.aliases:
        index.setdefault(name_key(spelling), []).append(name.lower())
        words, name_words = _WORD_BREAK.split(spelling), _WORD_BREAK.split(name.lower())
        if len(words) == len(name_words) > 1 and _RUSSIAN.search(spelling):
            for word, name_word in zip(words, name_words, strict=True):
                index.setdefault(name_key(word), []).append(name_word)
    # A lone letter or digit would stand for too much.
    return {key: names for key, names in index.items() if len(key) > 1 or has_foreign(key)}
