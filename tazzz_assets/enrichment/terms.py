"""Translating one term of a domain: a colour, a place, an option, a trim, a word of a report."""

import re
from typing import NamedTuple

from tazzz_assets.enrichment.caching import remembered
from tazzz_assets.enrichment.fragments import Piece, clean, join_words, split_fragments
from tazzz_assets.enrichment.glossary import Domain, Glossary
from tazzz_assets.enrichment.romanise import romanise
from tazzz_assets.listings.scripts import FOREIGN, has_foreign

_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)
_LATIN = re.compile("[a-z]", re.IGNORECASE)
_CAPITALISED_RUSSIAN = re.compile("[А-ЯЁ][а-яё]")
_LABELS = (Domain.COLOR, Domain.OPTION)  # Shown on their own, so capitalised and owed in Russian.
_CITY_SUFFIXES = ("특별시", "광역시", "시", "市")


class Translation(NamedTuple):
    text: str  # "" when the source says nothing worth showing.
    missing: tuple[str, ...] = ()  # Each is "domain:term".


@remembered
def translate_term(glossary: Glossary, domain: Domain, source: str) -> Translation:
    term = clean(source)
    if (value := glossary.get(domain, term)) is not None:
        return Translation(romanise(value))
    if domain is Domain.CITY:
        return _translate_place(glossary, term)
    if domain is not Domain.TRIM and not has_foreign(term) and _CYRILLIC.search(term):
        return Translation(_capitalised(term) if domain in _LABELS else term)

    pieces = split_fragments(term, glossary.table(domain))
    unknown = " ".join(piece.text for piece in pieces if not piece.is_known)
    missing = [run for run in FOREIGN.findall(unknown) if any(map(str.isalpha, run))]
    if domain in _LABELS and not has_foreign(term) and _LATIN.search(unknown):
        missing = [term]
    words = [piece.text for piece in pieces] if domain is Domain.TRIM else _as_one_phrase(pieces)
    text = join_words([romanise(word) for word in words])
    return Translation(
        _capitalised(text) if domain in _LABELS else text, tuple(f"{domain}:{run}" for run in missing)
    )


def _translate_place(glossary: Glossary, place: str) -> Translation:
    if not has_foreign(place):
        return Translation(place)
    names, missing = [], []
    for word in place.replace(",", " ").split():
        values = (glossary.get(Domain.CITY, word.removesuffix(end)) for end in ("", *_CITY_SUFFIXES))
        name = next((value for value in values if value is not None), None)
        if name is None and has_foreign(word):
            missing.append(f"{Domain.CITY}:{word}")
        names.append(romanise(word if name is None else name).strip())
    return Translation(", ".join(dict.fromkeys(filter(None, names))), tuple(missing))


def _as_one_phrase(pieces: list[Piece]) -> list[str]:
    """Entries are capitalised to stand alone; inside a phrase only the first one is."""
    words = [piece.text for piece in pieces if piece.text]
    return words[:1] + [
        word[0].lower() + word[1:] if _CAPITALISED_RUSSIAN.match(word) else word for word in words[1:]
    ]


def _capitalised(text: str) -> str:
    # A Latin name keeps its own case: `iDrive`.
    return text[0].upper() + text[1:] if _CYRILLIC.match(text) else text
