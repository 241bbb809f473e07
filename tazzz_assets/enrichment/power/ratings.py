"""The shipped table of engines as their makers rate them in Korea, where no platform states the power."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tazzz_assets.enrichment.glossary.catalogue import BadGlossary, read_rows
from tazzz_assets.enrichment.power.engines import KOREA, EngineFacts
from tazzz_assets.listings.codes import Fuel

TABLE = Path(__file__).with_name("korean_ratings.tsv")
_CELLS = re.compile(
    r"(?P<fuel>petrol|diesel|lpg)\t(?=\S)(?:badge (?P<badge>[a-z\d]+) ?)?(?:(?P<litres>\d\.\d)(?P<turbo>T?))?"
    r"\t(?P<first>\d{4})-(?P<last>\d{4})\t(?:(?P<hp>\d{2,3})|\?)"
)


class Rating(NamedTuple):
    fuel: Fuel
    years: range
    decilitres: int | None
    is_turbo: bool | None
    badge: str | None
    power_hp: int | None  # None where only the engine's existence is sure.


def ratings_of(make: str, model: str) -> list[Rating]:
    return _shipped_ratings().get((make.casefold(), model.casefold()), [])


def fitting_ratings(engine: EngineFacts, ratings: Iterable[Rating]) -> list[Rating]:
    """Returns the ratings that fit the engine. One without a fuel fits none, for it may be a hybrid."""
    if engine.market != KOREA:
        return []
    return [
        rating
        for rating in ratings
        if engine.fuel == rating.fuel
        and engine.year in rating.years
        and rating.badge in (None, engine.badge)
        and not _conflict(engine.decilitres, rating.decilitres)
        and not _conflict(engine.is_turbo, rating.is_turbo)
    ]


def ratings_digest() -> str:
    """Hashes the `repr` of the table, so renaming `Rating` or a field makes every estimate again."""
    return hashlib.sha256(repr(_shipped_ratings()).encode()).hexdigest()[:16]


def read_ratings(path: Path) -> dict[tuple[str, str], list[Rating]]:
    by_model = defaultdict(list)
    for place, (make, models, *cells) in read_rows(path, 6):
        found = _CELLS.fullmatch("\t".join(cells))
        if not found or found["first"] > found["last"]:
            raise BadGlossary(f"{place}: expected a row like `petrol, 2.5T, 2021-2026, 304`, found {cells}")
        fuel, litres = Fuel(found["fuel"]), found["litres"]
        rating = Rating(
            fuel=fuel,
            years=range(int(found["first"]), int(found["last"]) + 1),
            decilitres=int(litres.replace(".", "")) if litres else None,
            is_turbo=bool(found["turbo"]) if fuel == Fuel.PETROL and not found["badge"] else None,
            badge=found["badge"],
            power_hp=int(found["hp"]) if found["hp"] else None,
        )
        for model in models.split(", "):
            by_model[make.casefold(), model.casefold()].append(rating)
    return dict(by_model)


@cache
def _shipped_ratings() -> dict[tuple[str, str], list[Rating]]:
    return read_ratings(TABLE)


def _conflict(ours: int | None, theirs: int | None) -> bool:
    return ours is not None and theirs is not None and ours != theirs
