"""The glossary's terms by domain, the loader of the shipped ones, and the cache of translations."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from functools import cache, wraps
from pathlib import Path
from typing import NamedTuple, TypeVar, TypeVarTuple

from resources.errors import OperatorError
from tazzz_assets.vehicles.table import VehicleTable, shipped_table

SAYS_NOTHING = "-"

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

MAX_CACHE_ENTRIES = 20_000
MAX_TEXT_CHARS = 300  # Longer text is no term, and would let a bad file fill the memory.


class Domain(StrEnum):
    MAKE = "make"  # An entry of these two domains respells a name before the catalogue sees it.
    MODEL = "model"
    TRIM = "trim"
    COLOR = "color"
    CITY = "city"
    OPTION = "option"
    INSPECTION = "inspection"
    BODY = "body"
    GRADE = "grade"  # Applies to a trim that has been translated.
    SPEC_LABEL = "spec_label"  # These two serve spec sheets, and no car.
    SPEC_VALUE = "spec_value"


class GlossaryEntry(NamedTuple):
    domain: Domain
    term: str
    value: str


class BadGlossary(OperatorError):
    """A glossary file is malformed or contradicts itself."""


def read_rows(path: Path, required: int, optional: int = 0) -> Iterator[tuple[str, list[str]]]:
    """Yields each row of a shipped TSV file with its place ("file:line"). Omitted cells come as ""."""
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


def term_key(text: str) -> str:
    """Returns a term without its case, width and white space, and with е for ё."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace("ё", "е").split())


class Glossary:
    """The terms and the catalogue. It is immutable, so translations are cached under its identity."""

    def __init__(self, catalogue: VehicleTable, entries: Iterable[GlossaryEntry] = ()) -> None:
        self.catalogue = catalogue
        self._entries = tuple(entries)
        self._tables: dict[Domain, dict[str, str]] = {domain: {} for domain in Domain}
        for domain, term, value in self._entries:
            self._tables[domain][term_key(term)] = "" if value == SAYS_NOTHING else value

    def with_entries(self, entries: Iterable[GlossaryEntry]) -> "Glossary":
        """Returns a new glossary in which these entries win over this one's."""
        return Glossary(self.catalogue, (*self._entries, *entries))

    def with_catalogue(self, catalogue: VehicleTable) -> "Glossary":
        return self if catalogue is self.catalogue else Glossary(catalogue, self._entries)

    def table(self, domain: Domain) -> Mapping[str, str]:
        """Returns a domain's values by `term_key`; "" is the value of a term that says nothing."""
        return self._tables[domain]

    def get(self, domain: Domain, term: str) -> str | None:
        return self._tables[domain].get(term_key(term))


def read_terms(folder: Path) -> list[GlossaryEntry]:
    """Reads the entries of every `<domain>.<language>.tsv`. A term may have only one value in a domain."""
    found: dict[tuple[Domain, str], tuple[GlossaryEntry, str]] = {}
    for path in sorted(folder.glob("*.tsv")):
        try:
            domain = Domain(path.name.partition(".")[0])
        except ValueError:
            raise BadGlossary(f"{path.name}: the name must start with one of {', '.join(Domain)}") from None
        for place, (term, value) in read_rows(path, required=2):
            first, first_place = found.setdefault(
                (domain, term_key(term)), (GlossaryEntry(domain, term, value), place)
            )
            if first.value != value:
                raise BadGlossary(f"{place}: {term!r} is {value!r} here and {first.value!r} at {first_place}")
    return [entry for entry, _ in found.values()]


@cache
def shipped_glossary() -> Glossary:
    folder = Path(__file__).parent
    # The sheets' terms lie deeper than a release looks, since a change to them concerns no stored car.
    return Glossary(shipped_table(), read_terms(folder / "terms") + read_terms(folder / "terms/sheets"))


def bounded_cache(function: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    """Caches a function's results. Unlike `lru_cache`, it bounds an entry's size as well as their number."""
    results: dict[tuple[*Arguments], Result] = {}

    @wraps(function)
    def lookup(*arguments: *Arguments) -> Result:
        try:
            return results[arguments]
        except KeyError:
            pass
        result = function(*arguments)
        if all(len(text) <= MAX_TEXT_CHARS for text in arguments if isinstance(text, str)):
            if len(results) >= MAX_CACHE_ENTRIES:
                results.clear()
            results[arguments] = result
        return result

    return lookup
