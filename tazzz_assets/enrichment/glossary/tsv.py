"""Reading the glossary's tab-separated files."""

from collections.abc import Iterator
from pathlib import Path

from resources.errors import OperatorError


class BadGlossary(OperatorError):
    """A glossary file is malformed or contradicts itself."""


def read_rows(path: Path, required: int, optional: int = 0) -> Iterator[tuple[str, list[str]]]:
    """Each row with its place ("file:line"). Optional cells that are left off come as ""."""
    width = required + optional
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), start=1):
        if not line.strip() or line.startswith("#"):
            continue
        place = f"{path.name}:{number}"
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        if not required <= len(cells) <= width or not all(cells[:required]):
            expected = f"{required} to {width}" if optional else required
            raise BadGlossary(f"{place}: expected {expected} tab-separated columns, found {line!r}")
        yield place, cells + [""] * (width - len(cells))
