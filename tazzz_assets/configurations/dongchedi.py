"""DongCheDi's lines and cells, joined into the served sheet."""

from typing import Any

from tazzz_assets.configurations import wording
from tazzz_assets.configurations.schema import Availability, SheetChoice, SheetLine, SheetSection, SpecSheet
from tazzz_assets.configurations.shapes import Source, mapping, objects, text
from tazzz_assets.enrichment.glossary import Glossary
from tazzz_assets.listings.platforms.chinese_values import optional_id

FIRST_SECTION_TITLE = "Характеристики"  # For lines that come before any heading.

_HEADINGS = ("0", "2")
_CHOICES, _PACKAGE, _NOTE = "3", "4", "6"
_AVAILABILITIES: dict[str, Availability] = {"1": "standard", "2": "optional", "3": "absent"}
_RANKS = ("standard", None, "optional", "absent")
# These repeat what the icon says.
_ICON_WORDS: dict[str, Availability | None] = {"标配": "standard", "选配": "optional", "-": None, "": None}
_NOTHING: dict[str, Any] = {}

Line = dict[str, Any]


def build_sheet(
    config: Any, properties: Any, config_ru: Any, properties_ru: Any, glossary: Glossary
) -> SpecSheet:
    reader = _Reader(config["info"], mapping(mapping(config_ru).get("info")), glossary)
    sections = [SheetSection(FIRST_SECTION_TITLE, [])]
    for line, copy in _with_copies(properties, properties_ru):
        kind = text(line.get("type"))
        title = reader.said(wording.label, text(line.get("text")), copy, "text")
        if kind in _HEADINGS:
            sections.append(SheetSection(title or FIRST_SECTION_TITLE, []))
        elif title and (shown := reader.line(kind, title, line, copy)):
            sections[-1].lines.append(shown)
    make, model = wording.names(glossary, text(config.get("brand_name")), text(config.get("series_name")))
    return SpecSheet(
        config_car_id=_number(config.get("car_id")),
        source=Source.DONGCHEDI,
        make=make,
        model=model,
        trim=reader.said(wording.trim, text(config.get("car_name")), mapping(config_ru), "car_name"),
        model_year=_number(config.get("car_year")),
        official_price=wording.price(text(config.get("official_price"))),
        sections=[section for section in sections if section.lines],
    )


class _Reader:
    def __init__(self, cells: dict[str, Any], cells_ru: dict[str, Any], glossary: Glossary) -> None:
        self._cells = cells
        self._cells_ru = cells_ru
        self._glossary = glossary

    def said(self, words: wording.Words, source: str, copy: dict[str, Any], key: str) -> str | None:
        ours = words(self._glossary, source)
        return ours.text if ours.is_translated else wording.or_old_copy(ours, source, text(copy.get(key)))

    def line(self, kind: str, title: str, line: Line, copy: Line) -> SheetLine | None:
        """None where the sheet says nothing of this trim."""
        if kind == _PACKAGE:
            return self._package(title, line, copy)
        if kind == _CHOICES:
            return self._choices(title, line, copy)
        value, availability, price = self._cell(line, copy)
        if value is None and availability is None:
            return None
        return SheetLine("note" if kind == _NOTE else "line", title, value, availability, price)

    def _choices(self, title: str, line: Line, copy: Line) -> SheetLine | None:
        choices = []
        for part, part_copy in _with_copies(line.get("sub_list"), copy.get("sub_list")):
            value, availability, price = self._cell(part, part_copy)
            if value is not None or availability is not None:
                # The cell knows better: the choice "one in the back" may hold "two in the back".
                name = value or self.said(wording.value, text(part.get("text")), part_copy, "text")
                choices.append(SheetChoice(name or title, availability, price))
        if not choices:
            return None
        best = min([choice.availability for choice in choices], key=_RANKS.index)
        fitted = [each.label for each in choices if each.availability in _RANKS[:2] and each.label != title]
        return SheetLine("choices", title, "; ".join(fitted) or None, best, None, tuple(choices))

    def _package(self, title: str, line: Line, copy: Line) -> SheetLine | None:
        contents = availability = price = None
        for part, part_copy in _with_copies(line.get("sub_list"), copy.get("sub_list")):
            value, part_availability, part_price = self._cell(part, part_copy)
            contents, availability = contents or value, availability or part_availability
            price = price or part_price
        if contents is None and availability is None:
            return None
        return SheetLine("package", title, contents, availability, price)

    def _cell(self, line: Line, copy: Line) -> tuple[str | None, Availability | None, Any]:
        key = text(line.get("key"))
        cell = self._cells.get(key)
        if not isinstance(cell, dict):
            return None, None, None
        source = text(cell.get("value"))
        availability = _AVAILABILITIES.get(text(cell.get("icon_type")))
        price = wording.price(text(cell.get("config_price")))
        if source in _ICON_WORDS:
            return None, availability or _ICON_WORDS[source], price
        ours = wording.value(self._glossary, source)
        if ours.is_translated:
            return ours.text, availability, price
        # An old site may have translated a package's key in one column, in both, or in neither.
        cell_ru = self._cells_ru.get(key) or self._cells_ru.get(text(copy.get("key")))
        return wording.or_old_copy(ours, source, text(mapping(cell_ru).get("value"))), availability, price


def _with_copies(lines: Any, lines_ru: Any) -> list[tuple[Line, Line]]:
    """Keys repeat, so a line's Russian copy is known by its place, and only if the two lists agree."""
    originals, copies = objects(lines), objects(lines_ru)
    if len(copies) == len(originals) and all(map(_is_copy, originals, copies)):
        return list(zip(originals, copies, strict=True))
    return [(line, _NOTHING) for line in originals]


def _is_copy(line: Line, copy: Line) -> bool:
    key = text(line.get("key"))
    return key == text(copy.get("key")) or not key.isascii()


def _number(value: Any) -> int | None:
    found = optional_id(value)
    return int(found) if found else None
