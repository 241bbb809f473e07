"""Finding the catalogue's makes and models in a platform's text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tazzz_assets.enrichment.glossary.catalogue import Catalogue, Make, Model, ModelSpelling, name_key
from tazzz_assets.listings.scripts import FOREIGN, has_foreign

_TOKEN = re.compile(rf"(?=\w){FOREIGN.pattern.removesuffix('+')}|(?:\d\.\d|[^\W_{FOREIGN.pattern[1:-2]}])+")
_MAX_NAME_TOKENS = 12
_MAX_TEXT_CHARS = 200  # A name further into the text than this is not what the text names.
_DISTINCTIVE_LETTERS = 5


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
    tokens = [(token, name_key(token.group())) for token in _TOKEN.finditer(text[:_MAX_TEXT_CHARS])]
    for index, (first, _) in enumerate(tokens):
        key = ""
        for last, part in tokens[index : index + _MAX_NAME_TOKENS]:
            key += part
            yield Span(first.start(), last.end(), key)


def leading_spans(text: str) -> list[Span]:
    """Longest first."""
    return [span for span in spans(text) if span.start == 0][::-1]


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
    key = name_key(" ".join(text.split()[:2]) if text[1:2] == " " or text[:1].isalpha() else text)
    first_word = name_key(text.partition(" ")[0])
    for pattern, model in make.designations:
        if pattern.match(first_word) or (first_word.isalpha() and pattern.match(key)):
            return model
    return None


def find_model(make: Make, text: str) -> ModelMatch | None:
    found = [span for span in spans(text) if span.key in make.spellings and _may_be_name(text, span)]
    best = max(found, key=lambda span: (len(span.key), -span.start), default=None)
    is_whole_name = best is not None and best.key == name_key(text)
    if not is_whole_name and (model := find_designation(make, text)):
        return ModelMatch(model, designation=text, matched_chars=len(text))
    return _match(text, best, make.spellings[best.key]) if best else None


def find_model_of_any_make(catalogue: Catalogue, text: str) -> ModelMatch | None:
    """Only a name that one make alone uses, and that is more than a number."""
    known = (span for span in spans(text) if span.key in catalogue.models and _may_be_name(text, span))
    best = max(known, key=lambda span: (len(span.key), -span.start), default=None)
    if best is None or best.key.isdigit() or len(catalogue.models[best.key]) > 1:
        return None
    is_whole_word = not text[best.end : best.end + 1].isalpha() or best.end - best.start > 1
    is_telling = has_foreign(best.key) or len(best.key) > 2
    return _match(text, best, catalogue.models[best.key][0]) if is_whole_word and is_telling else None


def _may_be_name(text: str, span: Span) -> bool:
    """A short Latin name counts only at the start: the `3` of an unknown `MX-3` is no Mazda3."""
    before = text[: span.start].strip(" (")
    return (
        not before
        or has_foreign(before[-1] + span.key)
        or before.lower().endswith("new")
        or sum(map(str.isalpha, span.key)) >= _DISTINCTIVE_LETTERS
    )


def _match(text: str, span: Span, spelling: ModelSpelling) -> ModelMatch:
    around = f"{text[: span.start].rstrip(' -·')} {spelling.implied_generation} {after(text, span)}"
    generation = " ".join(around.replace("(", " ").replace(")", " ").split())
    return ModelMatch(spelling.model, generation, matched_chars=span.end - span.start)
