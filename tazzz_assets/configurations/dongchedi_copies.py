"""Finding a DongCheDi text's counterpart in an old site's `_ru` columns, which are parsed only then."""

from functools import cached_property
from typing import Any

from tazzz_assets.configurations.shapes import mapping, objects, parsed, text

Line = dict[str, Any]


class Copies:
    def __init__(self, properties: Any, config_ru: Any, properties_ru: Any) -> None:
        self._properties, self._config_ru, self._properties_ru = properties, config_ru, properties_ru

    def trim(self) -> str:
        return text(self._config.get("car_name"))

    def label(self, line: Line) -> str:
        return text(self._lines.get(id(line), {}).get("text"))

    def value(self, line: Line) -> str:
        cells = mapping(self._config.get("info"))
        # An old site may have translated a package's key in one column, in both, or in neither.
        cell = cells.get(text(line.get("key"))) or cells.get(text(self._lines.get(id(line), {}).get("key")))
        return text(mapping(cell).get("value"))

    @cached_property
    def _config(self) -> dict[str, Any]:
        return mapping(parsed(self._config_ru))

    @cached_property
    def _lines(self) -> dict[int, Line]:
        """By the identity of the original line or choice."""
        copies = {}
        for line, copy in _paired(self._properties, parsed(self._properties_ru)):
            copies[id(line)] = copy
            if parts := line.get("sub_list"):
                copies.update({id(part): each for part, each in _paired(parts, copy.get("sub_list"))})
        return copies


def _paired(lines: Any, lines_ru: Any) -> list[tuple[Line, Line]]:
    """Keys repeat, so a line's Russian copy is known by its place, and only if the two lists agree."""
    originals, copies = objects(lines), objects(lines_ru)
    agree = len(copies) == len(originals) and all(map(_is_copy, originals, copies))
    return list(zip(originals, copies, strict=True)) if agree else []


def _is_copy(line: Line, copy: Line) -> bool:
    key = text(line.get("key"))
    return key == text(copy.get("key")) or not key.isascii()
