"""Building the served sheet from DongCheDi's lines and cells."""

from functools import cached_property
from typing import Any

from tazzz_assets.configurations.parsing import wording
from tazzz_assets.configurations.parsing.schema import (
    Availability,
    SheetChoice,
    SheetLine,
    SheetPrice,
    SheetSection,
    SheetSource,
    SpecSheet,
    mapping,
    objects,
    parsed,
    text,
)
from tazzz_assets.enrichment.glossary.vocabulary import Glossary
from tazzz_assets.platforms.chinese import optional_id

_Line = dict[str, Any]

FIRST_SECTION_TITLE = "Характеристики"  # The title of lines that come before any heading.

_HEADINGS = ("0", "2")
_CHOICES, _PACKAGE, _NOTE = "3", "4", "6"
_AVAILABILITIES: dict[str, Availability] = {"1": "standard", "2": "optional", "3": "absent"}
_RANKS = ("standard", None, "optional", "absent")
# These repeat what the icon says.
_ICON_WORDS: dict[str, Availability | None] = {"标配": "standard", "选配": "optional", "-": None, "": None}


class _RussianCopies:
    """The counterparts of texts in an old site's `_ru` columns, which are parsed only when asked."""

    def __init__(self, properties: Any, config_ru: Any, properties_ru: Any) -> None:
        self._properties, self._config_ru, self._properties_ru = properties, config_ru, properties_ru

    def trim(self) -> str:
        return text(self._config.get("car_name"))

    def label(self, line: _Line) -> str:
        return text(self._lines.get(id(line), {}).get("text"))

    def value(self, line: _Line) -> str:
        cells = mapping(self._config.get("info"))
        # An old site may have translated a package's key in one column, in both, or in neither.
        cell = cells.get(text(line.get("key"))) or cells.get(text(self._lines.get(id(line), {}).get("key")))
        return text(mapping(cell).get("value"))

    @cached_property
    def _config(self) -> dict[str, Any]:
        return mapping(parsed(self._config_ru))

    @cached_property
    def _lines(self) -> dict[int, _Line]:
        """Returns the copies by the identity of the original line or choice."""
        copies = {}
        for line, copy in _paired(self._properties, parsed(self._properties_ru)):
            copies[id(line)] = copy
            if parts := line.get("sub_list"):
                copies.update({id(part): each for part, each in _paired(parts, copy.get("sub_list"))})
        return copies


def _paired(lines: Any, lines_ru: Any) -> list[tuple[_Line, _Line]]:
    """Pairs lines with their copies by position, since keys repeat, and only if the two lists agree."""
    originals, copies = objects(lines), objects(lines_ru)
    agree = len(copies) == len(originals) and all(map(_is_copy, originals, copies))
    return list(zip(originals, copies, strict=True)) if agree else []


def _is_copy(line: _Line, copy: _Line) -> bool:
    key = text(line.get("key"))
    return key == text(copy.get("key")) or not key.isascii()


def build_sheet(
    config: Any, properties: Any, config_ru: Any, properties_ru: Any, glossary: Glossary
) -> SpecSheet:
    copies = _RussianCopies(properties, config_ru, properties_ru)
    reader = _LineReader(config["info"], copies, glossary)
    sections = [SheetSection(FIRST_SECTION_TITLE, [])]
    for line in objects(properties):
        kind, title = text(line.get("type")), reader.translated(wording.label, line)
        if kind in _HEADINGS:
            sections.append(SheetSection(title or FIRST_SECTION_TITLE, []))
        elif title and (shown := reader.line(kind, title, line)):
            sections[-1].lines.append(shown)
    make, model = wording.names(glossary, text(config.get("brand_name")), text(config.get("series_name")))
    trim = wording.trim(glossary, name := text(config.get("car_name")))
    return SpecSheet(
        config_car_id=_number(config.get("car_id")),
        source=SheetSource.DONGCHEDI,
        make=make,
        model=model,
        trim=trim.text if trim.is_translated else wording.or_old_copy(trim, name, copies.trim()),
        model_year=_number(config.get("car_year")),
        official_price=wording.price(text(config.get("official_price"))),
        sections=[section for section in sections if section.lines],
    )


class _LineReader:
    def __init__(self, cells: dict[str, Any], copies: _RussianCopies, glossary: Glossary) -> None:
        self._cells, self._copies, self._glossary = cells, copies, glossary

    def translated(self, words: wording.Translator, line: _Line) -> str | None:
        ours = words(self._glossary, source := text(line.get("text")))
        return (
            ours.text if ours.is_translated else wording.or_old_copy(ours, source, self._copies.label(line))
        )

    def line(self, kind: str, title: str, line: _Line) -> SheetLine | None:
        """Returns the line as it is served, or None where the sheet says nothing of this trim."""
        if kind == _PACKAGE:
            return self._package(title, line)
        if kind == _CHOICES:
            return self._choices(title, line)
        value, availability, price = self._cell(line)
        if value is None and availability is None:
            return None
        return SheetLine("note" if kind == _NOTE else "line", title, value, availability, price)

    def _choices(self, title: str, line: _Line) -> SheetLine | None:
        choices = []
        for part in objects(line.get("sub_list")):
            value, availability, price = self._cell(part)
            if value is not None or availability is not None:
                # The cell knows better: the choice "one in the back" may hold "two in the back".
                name = value or self.translated(wording.value, part)
                choices.append(SheetChoice(name or title, availability, price))
        if not choices:
            return None
        best = min([choice.availability for choice in choices], key=_RANKS.index)
        fitted = [each.label for each in choices if each.availability in _RANKS[:2] and each.label != title]
        return SheetLine("choices", title, "; ".join(fitted) or None, best, None, tuple(choices))

    def _package(self, title: str, line: _Line) -> SheetLine | None:
        contents = availability = price = None
        for part in objects(line.get("sub_list")):
            value, part_availability, part_price = self._cell(part)
            contents, availability = contents or value, availability or part_availability
            price = price or part_price
        if contents is None and availability is None:
            return None
        return SheetLine("package", title, contents, availability, price)

    def _cell(self, line: _Line) -> tuple[str | None, Availability | None, SheetPrice | None]:
        cell = self._cells.get(text(line.get("key")))
        if not isinstance(cell, dict):
            return None, None, None
        source = text(cell.get("value"))
        availability = _AVAILABILITIES.get(text(cell.get("icon_type")))
        price = wording.price(text(stated)) if (stated := cell.get("config_price")) else None
        if source in _ICON_WORDS:
            return None, availability or _ICON_WORDS[source], price
        ours = wording.value(self._glossary, source)
        if ours.is_translated:
            return ours.text, availability, price
        return wording.or_old_copy(ours, source, self._copies.value(line)), availability, price


def _number(value: Any) -> int | None:
    found = optional_id(value)
    return int(found) if found else None
