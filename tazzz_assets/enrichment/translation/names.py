"""Deciding a car's canonical make and model from what its platform calls it."""

from typing import NamedTuple

from tazzz_assets.enrichment.glossary.vocabulary import Domain, Glossary, bounded_cache
from tazzz_assets.enrichment.translation.terms import clean, join_words, split_fragments
from tazzz_assets.listings.codes import BodyClass
from tazzz_assets.listings.scripts import has_foreign, romanise
from tazzz_assets.vehicles.matching import (
    ModelMatch,
    find_make,
    find_model,
    find_model_of_any_make,
    leading_makes,
    spans,
)
from tazzz_assets.vehicles.model import Make, name_key
from tazzz_assets.vehicles.table import VehicleTable

# A seller picks one of these from a list that lacks the car.
_NO_NAME = frozenset(
    map(name_key, ("", "other", "andere", "sonstige", "기타", "기타 제조사", "其他", "другая"))
)


class ResolvedNames(NamedTuple):
    make: str | None
    model: str | None
    usual_body: BodyClass | None = None
    generation: str = ""  # Both are what else the model's text said, still untranslated.
    designation: str = ""
    missing: tuple[str, ...] = ()


@bounded_cache
def resolve_names(glossary: Glossary, make_original: str | None, model_original: str | None) -> ResolvedNames:
    """Returns the canonical make and model for a platform's names.

    A glossary entry leads to a name of the catalogue, or else renames what the catalogue knows.
    """
    catalogue = glossary.catalogue
    stated, make_text = clean(make_original or ""), _respelled(glossary, Domain.MAKE, make_original)
    known = find_make(catalogue, stated)
    if known and make_text and not find_make(catalogue, make_text):
        names = _with_model_entries(glossary, stated, model_original)
        return names._replace(make=make_text) if names.make == known.name else names
    if not find_make(catalogue, make_text):
        make_text = _with_parts_respelled(glossary, Domain.MAKE, make_text)
    return _with_model_entries(glossary, make_text, model_original)


def _with_model_entries(glossary: Glossary, make_text: str, model_original: str | None) -> ResolvedNames:
    catalogue = glossary.catalogue
    text = _respelled(glossary, Domain.MODEL, model_original)
    names = _look_up(catalogue, make_text, text)
    if not glossary.table(Domain.MODEL):
        return names
    stated = clean(model_original or "")
    if glossary.get(Domain.MODEL, stated) is not None:
        return names._replace(
            usual_body=names.usual_body or _look_up(catalogue, make_text, stated).usual_body
        )
    if f"{Domain.MODEL}:{text}" in names.missing:
        retried = _look_up(catalogue, make_text, _with_parts_respelled(glossary, Domain.MODEL, text))
        # An entry for the whole text must still be able to clear the note.
        return retried._replace(missing=names.missing) if retried.missing else retried
    # Only a known model's whole name is respelled: an entry for one of its characters must not break it.
    for span in spans(text):
        is_name = any(each.model.name == names.model for each in catalogue.models.get(span.key, ()))
        if is_name and (entry := glossary.get(Domain.MODEL, text[span.start : span.end])):
            return names._replace(model=_look_up(catalogue, make_text, entry).model)
    return names


def _look_up(catalogue: VehicleTable, make_text: str, model_text: str) -> ResolvedNames:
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
        found = match.model
        return ResolvedNames(found.make, found.name, found.usual_body, match.generation, match.designation)

    make, model = named[0] if named else (make, model_text)
    missing = []
    if make is None and has_foreign(make_text):
        missing.append(f"{Domain.MAKE}:{make_text}")
    if has_foreign(model):
        missing.append(f"{Domain.MODEL}:{model_text}")
    make_name = make.name if make else romanise(make_text).strip()
    return ResolvedNames(make_name or None, romanise(model).strip() or None, missing=tuple(missing))


def _respelled(glossary: Glossary, domain: Domain, original: str | None) -> str:
    text = clean(original or "")
    respelled = glossary.get(domain, text)
    if respelled is not None:
        return respelled
    return "" if name_key(text) in _NO_NAME else text


def _with_parts_respelled(glossary: Glossary, domain: Domain, text: str) -> str:
    pieces = split_fragments(text, glossary.table(domain)) if has_foreign(text) else []
    return join_words([piece.text for piece in pieces]) if any(piece.is_known for piece in pieces) else text


def _best_match(
    catalogue: VehicleTable, make: Make | None, named: list[tuple[Make, str]], text: str
) -> ModelMatch | None:
    """Returns the match that explains most of the text. Sibling makes are tried only if there is none."""
    matches = [
        match._replace(matched_chars=match.matched_chars + len(text) - len(rest))
        for candidate, rest in [*named, *([(make, text)] if make else [])]
        if (match := find_model(candidate, rest))
    ]
    if make and not matches and not text.isdigit():
        siblings = [other for other, _ in named] or catalogue.groups[make.group]
        matches = [match for other in siblings if (match := find_model(other, text))]
    return max(matches, key=lambda match: match.matched_chars, default=None)
