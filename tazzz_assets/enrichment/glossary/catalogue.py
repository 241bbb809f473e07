"""The catalogue of makes and models: their canonical names and every spelling that leads to them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from resources.errors import OperatorError
from tazzz_assets.listings.codes import BodyClass

# People type `Х5` and `С-класс` with Cyrillic letters, so a key has one letter for both.
LOOK_ALIKES = str.maketrans("авекмнорстух", "abekmhopctyx")
BODY_CODES = {body.value: body for body in BodyClass}
_IGNORED = re.compile(r"[\W_]+")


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


def name_key(text: str) -> str:
    """Returns a name without its case, width, accents, punctuation and spaces."""
    if text.isascii():
        return _IGNORED.sub("", text.lower())
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return plain.replace("э", "е").translate(LOOK_ALIKES)


class Model(NamedTuple):
    make: str
    name: str
    usual_body: BodyClass | None


class ModelSpelling(NamedTuple):
    model: Model
    implied_generation: str  # What the spelling says beyond the model: the `L` of `A6L`.


@dataclass(eq=False)
class Make:
    name: str
    group: str  # Makes of one group are filed under each other: Haval under Great Wall.
    spellings: dict[str, ModelSpelling] = field(default_factory=dict)
    designations: list[tuple[re.Pattern[str], Model]] = field(default_factory=list)


class ModelCatalogue:
    """All makes and models, by the `name_key` of each spelling."""

    def __init__(self, folder: Path) -> None:
        self.makes: dict[str, Make] = {}
        self.groups: dict[str, list[Make]] = {}
        self.models: dict[str, list[ModelSpelling]] = {}  # The models of all makes.
        self.aliases: list[tuple[str, str]] = []  # (spelling as written, canonical name)
        for place, (name, aliases, group) in read_rows(folder / "makes.tsv", required=1, optional=2):
            self._add_make(place, Make(name, group or name), aliases)
        for path in sorted(folder.glob("models.*.tsv")):
            for place, (make, name, body, aliases) in read_rows(path, required=2, optional=2):
                if body and body not in BODY_CODES:
                    raise BadGlossary(f"{place}: {body!r} is not a body class")
                self._add_model(place, Model(make, name, BODY_CODES.get(body)), aliases)

    def _add_make(self, place: str, make: Make, aliases: str) -> None:
        self.groups.setdefault(make.group, []).append(make)
        for spelling in _spellings(make.name, aliases):
            known = self.makes.setdefault(name_key(spelling), make)
            if known is not make:
                raise BadGlossary(f"{place}: {spelling!r} already stands for {known.name}")
            self.aliases.append((spelling, make.name))

    def _add_model(self, place: str, model: Model, aliases: str) -> None:
        make = self.makes.get(name_key(model.make))
        if make is None or make.name != model.make:
            raise BadGlossary(f"{place}: {model.make!r} is not a name in makes.tsv")
        for alias in _spellings(model.name, aliases):
            text, _, generation = alias.partition(">")
            key = name_key(text)
            if text.endswith("#"):
                digits = "2" if key[-1].isdigit() else "2,3"  # `320` and `G 63`, but not BMW's `2002`.
                make.designations.append((re.compile(rf"{key}\d{{{digits}}}(?!\d)"), model))
            elif key not in make.spellings:
                make.spellings[key] = ModelSpelling(model, generation)
                self.models.setdefault(key, []).append(make.spellings[key])
                self.aliases.append((text, model.name))
            elif make.spellings[key].model != model:
                raise BadGlossary(f"{place}: {text!r} already stands for {make.spellings[key].model.name}")


def _spellings(name: str, aliases: str) -> Iterator[str]:
    yield name
    yield from filter(None, map(str.strip, aliases.split(",")))


@cache
def shipped_catalogue() -> ModelCatalogue:
    return ModelCatalogue(Path(__file__).parent / "names")
