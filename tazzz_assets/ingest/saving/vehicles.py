"""Whether two records under one id can be one vehicle."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from anyascii import anyascii

from tazzz_assets.enrichment.glossary.catalogue import name_key
from tazzz_assets.enrichment.glossary.matching import find_make
from tazzz_assets.enrichment.glossary.vocabulary import Glossary
from tazzz_assets.enrichment.translation.names import ResolvedNames, resolve_names

# A slip of one letter in five, or a transliteration such as `Korolla`.
_LEAST_SIMILARITY = 0.75
_MAX_CODE_CHARS = 4  # In a shorter name, as `GLA` and `GLC` are, every letter counts.
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"[^\W_]+")


class Vehicle(NamedTuple):
    vin: str | None
    make: str | None
    model: str | None

    def __str__(self) -> str:
        name = " ".join(filter(None, (self.make, self.model))) or "a car"
        return f"{name} with the VIN {self.vin}" if self.vin else name


def has_another_vin(one: Vehicle, other: Vehicle) -> bool:
    return bool(one.vin and other.vin and one.vin != other.vin)


def has_another_name(one: Vehicle, other: Vehicle, glossary: Glossary) -> bool:
    """Tells whether the two name different vehicles. Another spelling or a missing name does not."""
    if (one.make, one.model) == (other.make, other.model):
        return False
    first, second = _names(one, glossary), _names(other, glossary)
    makes = [find_make(glossary.catalogue, names.make or "") for names in (first, second)]
    if makes[0] and makes[1] and makes[0].group != makes[1].group:
        return True
    are_models_known = all(
        make and name_key(names.model or "") in make.spellings
        for make, names in zip(makes, (first, second), strict=True)
    )
    if are_models_known:
        return (first.make, first.model) != (second.make, second.model)
    if any(note.startswith("make:") for note in (*first.missing, *second.missing)):
        return bool(first.missing and second.missing) and first[:2] != second[:2]
    if _is_cut_elsewhere(first, second):
        return False
    if not (all(makes) or _may_be_one_name(first.make, second.make)):
        return True
    # A Korean or Chinese name that the glossary lacks cannot be compared with a Latin one.
    is_comparable = bool(first.missing) == bool(second.missing)
    return is_comparable and not _may_be_one_name(first.model, second.model)


def _names(vehicle: Vehicle, glossary: Glossary) -> ResolvedNames:
    """Resolves the names, allowing for a make such as `Toyota Corolla`, or the `Land` of Land Rover."""
    stated = resolve_names(glossary, vehicle.make, vehicle.model)
    joined = resolve_names(glossary, None, f"{vehicle.make or ''} {vehicle.model or ''}".strip())
    known = (names for names in (stated, joined) if find_make(glossary.catalogue, names.make or ""))
    return next(known, stated)


def _is_cut_elsewhere(first: ResolvedNames, second: ResolvedNames) -> bool:
    """Tells whether the two differ only in where the make ends and the model begins."""
    return len({name_key(f"{names.make or ''}{names.model or ''}") for names in (first, second)}) == 1


def _may_be_one_name(one: str | None, other: str | None) -> bool:
    """Tells whether one is the other respelled, or only adds words as `Vesta SW Cross` does."""
    if not one or not other or name_key(one) == name_key(other):
        return True
    fewer, more = sorted((_WORD.findall(anyascii(name).lower()) for name in (one, other)), key=len)
    while fewer and fewer[0] == more[0]:  # Shared words would make `Polo` and `Golf` look alike.
        del fewer[0], more[0]
    shorter = "".join(fewer)
    return not fewer or any(
        _is_respelled(shorter, "".join(more[:count])) for count in range(1, len(more) + 1)
    )


def _is_respelled(one: str, other: str) -> bool:
    if max(len(one), len(other)) <= _MAX_CODE_CHARS or _NUMBER.findall(one) != _NUMBER.findall(other):
        return one == other
    return SequenceMatcher(None, one, other).ratio() >= _LEAST_SIMILARITY
