"""Building the served sheet from Autohome's groups of lines, which are cut to one car."""

import re
from collections.abc import Iterator
from typing import Any

from tazzz_assets.configurations.parsing import wording
from tazzz_assets.configurations.parsing.dongchedi import FIRST_SECTION_TITLE
from tazzz_assets.configurations.parsing.schema import (
    MASK,
    Availability,
    SheetLine,
    SheetSection,
    SheetSource,
    SpecSheet,
    mapping,
    objects,
    parsed,
    unmarked,
)
from tazzz_assets.enrichment.glossary.vocabulary import Glossary
from tazzz_assets.platforms.chinese import optional_id

NAME_LABEL, _MAKER, _PRICE = "车型名称", "厂商", "厂商指导价(元)"
_EMPTY_VALUES = ("", "-", "未知", "待查")
_AVAILABILITIES: dict[str, Availability] = {"●": "standard", "○": "optional", "无": "absent"}
_FULL_NAME = re.compile(r"(.*?)((?:19|20)\d\d)款(.*)", re.DOTALL)


def stated_values(config: Any) -> dict[str, str]:
    """Returns the values by label. Of a label that repeats, the last wins: it is the engine's own."""
    groups = objects(config["paramtypeitems"])
    lines = (_line(item) for group in groups for item in objects(group.get("paramitems")))
    return {label: value for label, value in lines if value not in _EMPTY_VALUES}


def build_sheet(config: Any, config_ru: Any, glossary: Glossary) -> SpecSheet:
    sections, masked_lines = [], 0
    groups_ru = mapping(parsed(config_ru)).get("paramtypeitems")
    for group, group_ru in _with_copies(config["paramtypeitems"], groups_ru):
        lines = []
        for item, item_ru in _with_copies(group.get("paramitems"), group_ru.get("paramitems")):
            (label, value), (label_ru, value_ru) = _line(item), _line(item_ru)
            if value in _EMPTY_VALUES or label == NAME_LABEL:
                continue
            availability = _AVAILABILITIES.get(value)
            title = _translated(wording.label, glossary, label, label_ru)
            shown = None if availability else _translated(wording.value, glossary, value, value_ru)
            if title and (shown or availability):
                lines.append(SheetLine("line", title, shown, availability, None))
            else:
                masked_lines += MASK in label + value
        if lines:
            title = _translated(
                wording.label, glossary, unmarked(group.get("name")), unmarked(group_ru.get("name"))
            )
            sections.append(SheetSection(title or FIRST_SECTION_TITLE, lines))

    stated = {label: value for label, value in stated_values(config).items() if MASK not in value}
    named = _FULL_NAME.fullmatch(stated.get(NAME_LABEL, ""))
    series, year, trim = named.groups() if named else (stated.get(NAME_LABEL, ""), None, "")
    make, model = wording.names(glossary, stated.get(_MAKER, ""), series.rstrip())
    spec_id = optional_id(config.get("specid"))
    return SpecSheet(
        config_car_id=int(spec_id) if spec_id else None,
        source=SheetSource.AUTOHOME,
        make=make,
        model=model,
        trim=wording.trim(glossary, trim).text,
        model_year=int(year) if year else None,
        official_price=wording.price(stated.get(_PRICE, "")),
        sections=sections,
        masked_lines=masked_lines,
    )


def _line(item: dict[str, Any]) -> tuple[str, str]:
    cells = objects(item.get("valueitems"))
    return unmarked(item.get("name")), unmarked(cells[0].get("value")) if cells else ""


def _translated(words: wording.Translator, glossary: Glossary, source: str, copy: str) -> str | None:
    ours = words(glossary, source)
    if MASK in source:  # A hidden word may reverse the rest, so only an entry for the whole text counts.
        return ours.text if ours.is_translated else None
    return wording.or_old_copy(ours, source, copy)


def _with_copies(items: Any, items_ru: Any) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    originals, copies = objects(items), objects(items_ru)
    return zip(originals, copies if len(copies) == len(originals) else [{}] * len(originals), strict=True)
