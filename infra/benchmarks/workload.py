"""What the benchmarks work on: their sizes, generated listing files, and the requests that visitors send."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

import msgspec

from infra.demo.generator.population import synthetic_listings
from resources.cursors import encode_cursor
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value
from resources.errors import OperatorError
from tazzz_assets.catalog.query import FILTER_SCHEMAS
from tazzz_assets.catalog.sorts import NUMBERS, ORDERS, Position, Sort

SEED = 1
FULL_SIZE_CARS = 480_000
SHEET_ROWS = 23_588
SEARCH_COUNTS = (12, 50)
POST_COUNT = 100_000
RELEASE_COMMIT = "2fff607"
BRIEF_SHARE = 0.04
SAMPLED_CARS = 12_000
# The release has these sorts too.
MIXED_SORTS = [
    sort for sort in Sort if sort not in (Sort.LANDED_PRICE_DESC, Sort.YEAR_ASC, Sort.DEAL, Sort.PRICE_DROP)
]
_LISTING_COLUMNS = (
    *("platform", "source_id", "trim", "year", "mileage_km", "price_amount", "price_currency", "fuel"),
    *("displacement_cc", "power_hp", "gearbox", "drive", "color", "city", "photos", "options", "description"),
)
_SAMPLED_CARS = f"""
SELECT id, platform, make, model, fuel, body_class,
    {", ".join(f"{sql} AS {name}" for name, sql in NUMBERS.items())}
FROM parsed_cars WHERE id = ANY(%s::bigint[]) AND status = 'active' ORDER BY id
"""

Figures: TypeAlias = dict[str, float | int | bool | str]


@dataclass(frozen=True)
class Workload:
    cars: int
    listings: Path | None = None
    sheet_rows: int = SHEET_ROWS
    sheets: Path | None = None
    search_counts: Sequence[int] = SEARCH_COUNTS
    posts: int = POST_COUNT
    feeds: Path | None = None
    is_brief: bool = False
    workers: int = 1
    release: str = RELEASE_COMMIT


class RequestSample(NamedTuple):
    pages: list[str]
    cards: list[str]
    visits: list[tuple[str, str, str]]  # A list, a further or filtered page, and a card.


def percentile(values: Sequence[float], share: float) -> float:
    """Returns the percentile by nearest rank, so it is always a measured value."""
    return round(sorted(values)[math.ceil(share * len(values)) - 1], 2)


def write_listings(folder: Path, cars: int, seed: int = SEED) -> Path:
    """Writes generated cars as a plain table in JSON Lines, and returns the file's path."""
    path = folder / "listings.jsonl"
    with path.open("wb") as file:
        for number in range(cars):
            car = synthetic_listings(seed, number)[0]
            row = {"make": car.make_original, "model": car.model_original}
            row |= {name: getattr(car, name) for name in _LISTING_COLUMNS}
            file.write(msgspec.json.encode(row) + b"\n")
    return path


def last_car_id(conn: Connection) -> int:
    return int(fetch_value(conn, "SELECT coalesce(max(id), 0) FROM parsed_cars"))


def page_path(parameters: Mapping[str, object]) -> str:
    return "/cars?" + urlencode({name: value for name, value in parameters.items() if value is not None})


def counts_path(path: str) -> str:
    """Returns /filters under the filters of a page."""
    pairs = parse_qsl(urlsplit(path).query)
    return "/filters?" + urlencode([pair for pair in pairs if pair[0] in FILTER_SCHEMAS])


def page_kind(path: str) -> str:
    names = parse_qs(urlsplit(path).query).keys() - {"sort", "cursor"}
    return "text" if "q" in names else "filtered" if names else "plain"


def sample_requests(conn: Connection) -> RequestSample:
    """Draws requests from random stored cars. Half of the pages start at a cursor behind their car."""
    rng, last_id = random.Random(SEED), last_car_id(conn)
    cars = fetch_rows(conn, _SAMPLED_CARS, [rng.sample(range(1, last_id + 1), min(last_id, SAMPLED_CARS))])
    if not cars:
        raise OperatorError("The benchmark has no cars to read.")
    rng.shuffle(cars)
    sample = RequestSample([], [f"/cars/{car.id}" for car in cars], [])
    for car, card_path in zip(cars, sample.cards, strict=True):
        sort, filters = rng.choice(MIXED_SORTS), _choose_filters(rng, car)
        cursor = encode_cursor(Position.from_number(sort, getattr(car, ORDERS[sort].number), car.id))
        sample.pages.append(page_path(filters | {"sort": sort, "cursor": rng.choice((None, cursor))}))
        further = page_path((filters or {"cursor": cursor}) | {"sort": sort})
        sample.visits.append((page_path({"sort": sort}), further, card_path))
    return sample


def _choose_filters(rng: random.Random, car: Any) -> dict[str, object]:
    choices: list[dict[str, object]] = [
        *[{}] * 4,
        {"platform": car.platform},
        {"make": car.make},
        {"make": car.make, "model": car.model},
        {"body_class": car.body_class, "mileage_km_max": car.mileage_km},
        {"fuel": car.fuel, "year_min": car.year, "price_rub_max": car.price_rub},
        {"q": " ".join(filter(None, (car.make, car.model))) or None},
    ]
    return rng.choice(choices)
