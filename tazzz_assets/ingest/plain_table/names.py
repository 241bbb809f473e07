"""Splitting a car's name with the table of vehicles, whichever columns it stands in.

Reading has no database, so whoever starts it calls `follow_table` first.
"""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from tazzz_assets.enrichment.glossary.vocabulary import bounded_cache
from tazzz_assets.ingest.plain_table.engines import MODIFICATION
from tazzz_assets.listings.scripts import has_foreign
from tazzz_assets.vehicles.matching import find_make, find_model, find_model_of_any_make, leading_spans
from tazzz_assets.vehicles.model import Make, name_key
from tazzz_assets.vehicles.table import stamp_in_force, table_in_force

_YEAR = r"(?P<year>19[3-9]\d|20\d\d)"
_OFFER = re.compile(r"^(?:продажа|продам|прода[её]тся|новый|новая|used|new|certified) ", re.IGNORECASE)
_LEADING_YEAR = re.compile(rf"{_YEAR} (?=[^\W\d])")
_MARKED_YEAR = re.compile(rf"(?:, ?| \(| (?=\d{{4}} ?г)){_YEAR}(?: ?г(?:ода?|\.? ?в)?\b\.?)?(?:\)|(?=,| |$))")
_LAST_YEAR = re.compile(rf"(?<=\S\S) {_YEAR}$")  # After one letter it is a name, as in `S 2000`.
_MODEL_YEAR = re.compile(r" ?(20\d\d) ?款 ?")
_ENGINE_SIZE = re.compile(r"\d[.,]\d")
_MILEAGE = re.compile(r"(?<![\d.,])(?:\d[\d ]*|\d+(?:[.,]\d)? ?тыс\.?) ?км\b")
_PLACE = re.compile(r"\bво? [А-ЯЁ][\w -]+$")
# A bare `V` or `X` is as often a part of the name.
_GENERATION = re.compile(
    r"(?<!Euro) (?=(?:[IVX]{1,4} (?:\(|Рестайлинг)|(?:I{1,3}|IV|VI{1,3})$|Рестайлинг|\d+ поколение))",
    re.IGNORECASE,
)


class NameParts(NamedTuple):
    """What the names say. Each is the text of a cell, for the reader of its column."""

    make_original: str | None = None
    model_original: str | None = None
    generation: str | None = None
    trim: str | None = None
    year: str | None = None
    model_year: str | None = None
    mileage_km: str | None = None
    city: str | None = None


def split_names(make: str | None, model: str | None, name: str | None, title: str | None) -> NameParts:
    """Returns the parts of a row's names.

    `name` is a make and a model by its heading. A `title` may be anything, so the table must know its make.
    """
    return _split_names(stamp_in_force(), make, model, name, title)


@bounded_cache
def _split_names(
    table_stamp: str, make: str | None, model: str | None, name: str | None, title: str | None
) -> NameParts:
    """The stamp only keys the cache."""
    parts = _split_title(name or title or "")
    if not make and name and not parts.make_original:
        first, _, rest = (parts.model_original or "").partition(" ")
        parts = parts._replace(make_original=first or None, model_original=rest or None)
    if make:
        stated = _split_columns(make, model)
        if not name:
            parts = _of_make(stated.make_original or make, parts)
    elif model and parts.make_original:
        stated = _split_columns(parts.make_original, model)
    else:
        stated = _split_title(model or "")
    if stated.model_original:
        parts = parts._replace(generation=None)
    return NameParts(*(first or second for first, second in zip(stated, parts, strict=True)))


def names_known_make(title: str) -> bool:
    return split_names(None, None, None, " ".join(title.split())).make_original is not None


def _of_make(make: str, title: NameParts) -> NameParts:
    """Returns a title's parts if it names the row's make or one of its models, and else nothing."""
    known, model = find_make(table_in_force(), make), title.model_original or ""
    if known and (
        find_make(table_in_force(), title.make_original or "") is known or find_model(known, model)
    ):
        return title
    if model.casefold().startswith(f"{make.casefold()} "):  # The table lacks the make.
        return title._replace(model_original=model[len(make) :].strip())
    return NameParts()


def _split_columns(make: str, model: str | None) -> NameParts:
    """Reads `Toyota Corolla` with no model, or `Land` with `Rover Discovery`."""
    table = table_in_force()
    known = table.makes.get(name_key(make))
    if not model:
        parts = NameParts() if known else _split_title(make)
        # `北京奔驰` is a joint venture, and not the 奔驰 of the make 北京.
        is_split = parts.make_original and (not has_foreign(make) or _known_model(parts))
        return parts if is_split else NameParts(make)
    if not known and _known_model(parts := _split_title(make)):
        inner = parts.model_original or ""
        if _ENGINE_SIZE.match(model):
            return parts._replace(trim=model)
        return parts._replace(
            model_original=model if name_key(inner) in name_key(model) else f"{inner} {model}"
        )
    found = _leading_make(f"{make} {model}")
    if found and len(found[1]) > len(make) and found[2]:
        known, make, model = found
    return _split_model(known, model, is_title=False)._replace(make_original=make)


def _known_model(parts: NameParts) -> bool:
    make = find_make(table_in_force(), parts.make_original or "")
    return bool(make and find_model(make, parts.model_original or ""))


def _split_title(title: str) -> NameParts:
    """Reads `Skoda Octavia, 2010` or `2018 Ford Focus`. Without a known make, all of it is the model."""
    text = _OFFER.sub("", title)
    if leading_year := _LEADING_YEAR.match(text):
        text = text[leading_year.end() :]
    known, make, rest = _leading_make(text) or (None, None, text)
    if not known and has_foreign(text) and (match := find_model_of_any_make(table_in_force(), text)):
        make = match.model.make  # In China and Korea, `凯美瑞` and `그랜저` go without their make.
    parts = _split_model(known, rest, is_title=True)
    return parts._replace(make_original=make, year=leading_year["year"] if leading_year else parts.year)


def _leading_make(text: str) -> tuple[Make, str, str] | None:
    """Returns the make that the text starts with, its spelling there, and the rest."""
    table, spans = table_in_force(), leading_spans(text)
    if span := next((span for span in spans if span.key in table.makes), None):
        end = span.end + text.startswith(")", span.end)
        return table.makes[span.key], text[:end], text[end:].lstrip(" -·/")
    # `Range Rover` and `Mazda3` go without a make. One plain word could be a make that the table lacks.
    for span in (span for span in spans if len(table.models.get(span.key, ())) == 1):
        make = table.makes[name_key(table.models[span.key][0].model.make)]
        if " " in text[: span.end] or span.key.startswith(name_key(make.name)):
            return make, make.name, text
    return None


def _split_model(make: Make | None, text: str, *, is_title: bool) -> NameParts:
    """Parts a model's name from what adverts write after it. Saving splits the rest of a known model."""
    parts = NameParts()
    found = _MARKED_YEAR.search(text) or (_LAST_YEAR.search(text) if is_title else None)
    is_name = make and found and name_key(text[: found.end()]) in make.spellings and "," not in found[0]
    if found and not is_name and int(found["year"]) <= datetime.now(UTC).year + 1:
        text, tail = text[: found.start()], text[found.end() :]
        mileage, place = _MILEAGE.search(tail), _PLACE.search(tail)
        engine = MODIFICATION.search(tail)
        parts = NameParts(
            year=found["year"],
            mileage_km=mileage[0] if mileage else None,
            city=place[0] if place else None,
            trim=engine[0] if engine else None,
        )
    if (found := _MODEL_YEAR.search(text)) and found.start():
        parts = parts._replace(model_year=found[1], trim=text[found.end() :] or None)
        text = text[: found.start()]
    elif (found := MODIFICATION.search(text)) and found.start():
        trim = ", ".join(filter(None, (text[found.start() :], parts.trim)))
        parts, text = parts._replace(trim=trim), text[: found.start()]
    text = text.strip(" ,")
    if (found := _GENERATION.search(text)) and not (make and find_model(make, text)):
        parts, text = parts._replace(generation=text[found.end() :]), text[: found.start()]
    return parts._replace(model_original=text or None)
