"""Finding the catalogue's makes and models in a platform's text."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from tazzz_assets.enrichment.fragments import FOREIGN_CHAR
from tazzz_assets.enrichment.glossary.catalogue import Catalogue, Make, Model, name_key
from tazzz_assets.listings.scripts import has_foreign

_TOKEN = re.compile(rf"(?=\w){FOREIGN_CHAR}|(?:\d\.\d|(?!{FOREIGN_CHAR})[^\W_])+")
# Chinese platforms list imported and electrified cars as series of their own. Neither is a generation.
_NOT_GENERATION = re.compile("进口|新能源|[()]")
_MAX_NAME_TOKENS = 12
_MAX_TEXT_CHARS = 200  # A name further into the text than this is not what the text names.
_DISTINCTIVE_LETTERS = 5

_token_key = lru_cache(maxsize=10_000)(name_key)


class Span(NamedTuple):
    start: int
    end: int
    key: str


class ModelMatch(NamedTuple):
    model: Model
    generation: str = ""  # What the text says around the model's name.
    designation: str = ""  # The text, when it names an engine (`G 500`) rather than the model.
    matched_chars: int = 0


def spans(text: str) -> Iterator[Span]:
    """Every run of whole words; in Chinese and Korean each character counts as a word."""
    tokens = [(token, _token_key(token.group())) for token in _TOKEN.finditer(text[:_MAX_TEXT_CHARS])]
    for index, (first, _) in enumerate(tokens):
        key = ""
        for last, part in tokens[index : index + _MAX_NAME_TOKENS]:
            key += part
            yield Span(first.start(), last.end(), key)


def leading_spans(text: str) -> list[Span]:
    """Longest first."""
    tokens = list(islice(_TOKEN.finditer(text[:_MAX_TEXT_CHARS]), _MAX_NAME_TOKENS))
    if not tokens or tokens[0].start() > 0:
        return []
    keys = accumulate(_token_key(token.group()) for token in tokens)
    return [Span(0, token.end(), key) for token, key in zip(tokens, keys, strict=True)][::-1]


def after(text: str, span: Span) -> str:
    return text[span.end :].lstrip(" -·,!")


def find_make(catalogue: Catalogue, text: str) -> Make | None:
    make = catalogue.makes.get(name_key(text))
    if make or not has_foreign(text):
        return make
    # A joint venture names the local partner first and the brand last: 北京奔驰, 上汽大众斯柯达.
    found = [span for span in spans(text) if span.key in catalogue.makes]
    return catalogue.makes[max(found, key=lambda span: (span.end, -span.start)).key] if found else None


def leading_makes(catalogue: Catalogue, text: str) -> list[tuple[Make, str]]:
    """Each make that the text may start with, and the rest of the text; the longest spelling first."""
    return [
        (catalogue.makes[span.key], after(text, span))
        for span in leading_spans(text)
        if span.key in catalogue.makes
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


def find_model_of_any_make(catalogue: Catalogue, text: str) -> ModelMatch | None:
    """Only a name that one make alone uses, and that is more than a number or a short code."""
    best = _longest_name(text, catalogue.models)
    if best is None or best.key.isdigit() or len(catalogue.models[best.key]) > 1:
        return None
    is_telling = best.end - best.start > (1 if has_foreign(best.key) else 2) or best.key == name_key(text)
    make = catalogue.makes[name_key(catalogue.models[best.key][0].model.make)]
    return _match(make, text, best) if is_telling else None


def _longest_name(text: str, keys: Container[str]) -> Span | None:
    found = (span for span in spans(text) if span.key in keys and _may_be_name(text, span))
    return max(found, key=lambda span: (len(span.key), -span.start), default=None)


def _may_be_name(text: str, span: Span) -> bool:
    """A short Latin name counts only at the start: the `3` of an unknown `MX-3` is no Mazda3."""
    before = text[: span.start].strip(" (#")
    return (
        not before
        or has_foreign(before[-1] + span.key)
        or before.lower().endswith("new")
        or sum(map(str.isalpha, span.key)) >= _DISTINCTIVE_LETTERS
    )


def _match(make: Make, text: str, span: Span) -> ModelMatch:
    spelling = make.spellings[span.key]
    before = text[: span.start].rstrip(" -·#")
    # 쿠퍼 S 컨트리맨 is a Countryman, with another of the make's names in front.
    other = next((first for first in leading_spans(before) if first.key in make.spellings), None)
    if other and has_foreign(other.key):
        before = f"{make.spellings[other.key].model.name} {after(before, other)}"
    around = _NOT_GENERATION.sub(" ", f"{before} {spelling.implied_generation} {after(text, span)}")
    return ModelMatch(spelling.model, " ".join(around.split()), matched_chars=span.end - span.start)
