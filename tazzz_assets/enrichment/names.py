"""Deciding a car's canonical make and model from what its platform calls it."""

from typing import NamedTuple

from tazzz_assets.enrichment.caching import remembered
from tazzz_assets.enrichment.fragments import clean
from tazzz_assets.enrichment.glossary import Domain, Glossary
from tazzz_assets.enrichment.glossary.catalogue import Catalogue, Make, name_key
from tazzz_assets.enrichment.matching import (
    ModelMatch,
    find_make,
    find_model,
    find_model_of_any_make,
    leading_makes,
)
from tazzz_assets.enrichment.romanise import romanise
from tazzz_assets.listings.codes import BodyClass
from tazzz_assets.listings.scripts import has_foreign

# What a seller picks from a list that lacks the car.
_NO_NAME = frozenset(
    map(name_key, ("", "other", "andere", "sonstige", "기타", "기타 제조사", "其他", "другая"))
)


class Names(NamedTuple):
    make: str | None
    model: str | None
    usual_body: BodyClass | None = None
    generation: str = ""  # Both are what else the model's text said, still untranslated.
    designation: str = ""
    missing: tuple[str, ...] = ()


@remembered
def resolve_names(glossary: Glossary, make_original: str | None, model_original: str | None) -> Names:
    catalogue = glossary.catalogue
    make_text = _respelled(glossary, Domain.MAKE, make_original)
    model_text = _respelled(glossary, Domain.MODEL, model_original)
    make = find_make(catalogue, make_text)
    # A Chinese manufacturer's name often says less than the brand in front of the model.
    is_make_open = make is None and (not make_text or has_foreign(make_text))
    named = [
        (other, rest)
        for other, rest in leading_makes(catalogue, model_text)
        if is_make_open or (make and other.group == make.group)
    ]
    match = _best_match(catalogue, make, named, model_text)
    # `Jetta` alone is Volkswagen's model, though `Jetta VS5` starts with a make.
    if match is None and not make_text and not any(rest for _, rest in named):
        match = find_model_of_any_make(catalogue, model_text)
    if match:
        return Names(*match.model, match.generation, match.designation)

    make, model = named[0] if named else (make, model_text)
    missing = []
    if make is None and has_foreign(make_text):
        missing.append(f"{Domain.MAKE}:{make_text}")
    if has_foreign(model):
        missing.append(f"{Domain.MODEL}:{model_text}")
    make_name = make.name if make else romanise(make_text).strip()
    return Names(make_name or None, romanise(model).strip() or None, missing=tuple(missing))


def _respelled(glossary: Glossary, domain: Domain, original: str | None) -> str:
    text = clean(original or "")
    respelled = glossary.get(domain, text)
    if respelled is not None:
        return respelled
    return "" if name_key(text) in _NO_NAME else text


def _best_match(
    catalogue: Catalogue, make: Make | None, named: list[tuple[Make, str]], text: str
) -> ModelMatch | None:
    """The reading that explains most of the text; the make's siblings are asked only when it has none."""
    matches = [
        match._replace(matched_chars=match.matched_chars + len(text) - len(rest))
        for candidate, rest in [*named, *([(make, text)] if make else [])]
        if (match := find_model(candidate, rest))
    ]
    if make and not matches and not text.isdigit():
        siblings = [other for other, _ in named] or catalogue.groups[make.group]
        matches = [match for other in siblings if (match := find_model(other, text))]
    return max(matches, key=lambda match: match.matched_chars, default=None)
