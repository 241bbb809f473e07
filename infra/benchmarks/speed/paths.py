"""What visitors ask for: lists, filters, pages at any depth and cards, drawn from random stored cars."""

import random
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

from psycopg.rows import dict_row

from infra.benchmarks.speed.site import Site
from infra.benchmarks.workload import SEED
from resources.cursors import encode_cursor
from resources.db.queries import load_queries
from resources.errors import OperatorError
from tazzz_assets.catalog.query import FILTER_SCHEMAS
from tazzz_assets.catalog.sorts import NUMBERS, ORDERS, Position, Sort

QUERIES = load_queries(__file__)
SAMPLED_CARS = 12_000
# Those that the release has too.
MIXED_SORTS = [sort for sort in Sort if sort not in (Sort.LANDED_PRICE_DESC, Sort.YEAR_ASC)]
_CARS = (
    QUERIES["cars"].as_string().format(numbers=", ".join(f"{sql} AS {name}" for name, sql in NUMBERS.items()))
)


class Paths(NamedTuple):
    pages: list[str]
    cards: list[str]
    visits: list[tuple[str, str, str]]  # A list, a further or filtered page, and a card.


def page_path(parameters: Mapping[str, object]) -> str:
    return "/cars?" + urlencode({name: value for name, value in parameters.items() if value is not None})


def counts_path(path: str) -> str:
    """Returns /filters under the filters of a page."""
    pairs = parse_qsl(urlsplit(path).query)
    return "/filters?" + urlencode([pair for pair in pairs if pair[0] in FILTER_SCHEMAS])


def kind_of(path: str) -> str:
    names = parse_qs(urlsplit(path).query).keys() - {"sort", "cursor"}
    return "text" if "q" in names else "filtered" if names else "plain"


def sample_paths(site: Site) -> Paths:
    """Half of the pages follow a cursor: the one that the API gives for a page that ends with that car."""
    dice = random.Random(SEED)
    with site.connect() as conn:
        ((last_id,),) = conn.execute("SELECT coalesce(max(id), 0) FROM parsed_cars").fetchall()
        car_ids = dice.sample(range(1, last_id + 1), min(last_id, SAMPLED_CARS))
        cars = conn.cursor(row_factory=dict_row).execute(_CARS, {"ids": car_ids}).fetchall()
    if not cars:
        raise OperatorError("The benchmark has no cars to read.")
    dice.shuffle(cars)
    paths = Paths([], [f"/cars/{car['id']}" for car in cars], [])
    for car, card_path in zip(cars, paths.cards, strict=True):
        sort, filters = dice.choice(MIXED_SORTS), _choose_filters(dice, car)
        cursor = encode_cursor(Position.from_number(sort, car[ORDERS[sort].number], car["id"]))
        paths.pages.append(page_path(filters | {"sort": sort, "cursor": dice.choice((None, cursor))}))
        further = page_path((filters or {"cursor": cursor}) | {"sort": sort})
        paths.visits.append((page_path({"sort": sort}), further, card_path))
    return paths


def _choose_filters(dice: random.Random, car: dict[str, Any]) -> dict[str, object]:
    choices: list[dict[str, object]] = [
        *[{}] * 4,
        {"platform": car["platform"]},
        {"make": car["make"]},
        {"make": car["make"], "model": car["model"]},
        {"body_class": car["body_class"], "mileage_km_max": car["mileage_km"]},
        {"fuel": car["fuel"], "year_min": car["year"], "price_rub_max": car["price_rub"]},
        {"q": " ".join(filter(None, (car["make"], car["model"]))) or None},
    ]
    return dice.choice(choices)
