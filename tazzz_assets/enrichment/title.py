"""The four parts of a car's title (make, model, generation, trim), with nothing said twice."""

import re
from typing import NamedTuple

from tazzz_assets.enrichment.caching import remembered
from tazzz_assets.enrichment.fragments import clean, join_words
from tazzz_assets.enrichment.glossary import Domain, Glossary
from tazzz_assets.enrichment.glossary.catalogue import name_key
from tazzz_assets.enrichment.matching import after, find_designation, leading_spans
from tazzz_assets.enrichment.names import Names, resolve_names
from tazzz_assets.enrichment.terms import translate_term
from tazzz_assets.listings.codes import BodyClass
from tazzz_assets.listings.model import CarFacts

_MODEL_YEAR = re.compile(r"(?<!\d)(?:(?:19|20)?\d\d ?(?:款|년형|년식))")


class Title(NamedTuple):
    make: str | None
    model: str | None
    generation: str | None
    trim: str | None
    usual_body: BodyClass | None
    missing: tuple[str, ...]


def car_title(car: CarFacts, glossary: Glossary) -> Title:
    return _title(glossary, car.make_original, car.model_original, car.generation, car.trim, car.model_year)


@remembered
def _title(
    glossary: Glossary,
    make: str | None,
    model: str | None,
    generation: str | None,
    trim: str | None,
    model_year: int | None,
) -> Title:
    names = resolve_names(glossary, make, model)
    missing = list(names.missing)

    def translated(from_model: str, stated: str | None) -> str | None:
        if stated is None and not from_model:
            return None
        parts = []
        for source in (from_model, stated or ""):
            bare = _without_leading_names(glossary, names, _without_year(clean(source), model_year))
            text, unknown = translate_term(glossary, Domain.TRIM, bare)
            parts.append(_without_names(names, text))
            missing.extend(unknown)
        return _merged(*parts)

    generation_ru = translated(names.generation, generation)
    trim_ru = translated(names.designation, trim)
    return Title(names.make, names.model, generation_ru, trim_ru, names.usual_body, tuple(missing))


def _without_year(text: str, model_year: int | None) -> str:
    return " ".join(word for word in _MODEL_YEAR.sub(" ", text).split() if word != str(model_year))


def _without_leading_names(glossary: Glossary, names: Names, text: str) -> str:
    make = glossary.catalogue.makes.get(name_key(names.make or ""))
    model_key = name_key(names.model or "")
    for span in leading_spans(text):
        if span.key == name_key(names.make or "") or (
            make and glossary.catalogue.makes.get(span.key) is make
        ):
            text = after(text, span)
            break
    if make and find_designation(make, text):
        # `E 300` stays whole beside `E-Class`; `NX300h` beside `NX` is `300h`.
        return text[len(model_key) :].lstrip(" -") if text.lower().startswith(model_key) else text
    for span in leading_spans(text):
        spelling = make.spellings.get(span.key) if make else None
        is_model = spelling and spelling.model.name == names.model and not spelling.implied_generation
        if is_model or span.key == model_key:
            return after(text, span)
    return text


def _without_names(names: Names, text: str) -> str:
    for name in (names.make, names.model):
        # Inside a trim, a number or a letter or two may well mean something else.
        if name and len(name) > 2 and not name.isdigit() and name.lower() in text.lower():
            text = re.sub(rf"(?<!\S){re.escape(name)}(?!\S)", "", text, flags=re.IGNORECASE)
    return join_words([text])


def _merged(first: str, second: str) -> str:
    if name_key(second).startswith(name_key(first)):
        return second
    if any(span.key == name_key(second) for span in leading_spans(first)):
        return first
    return join_words([first, second])
