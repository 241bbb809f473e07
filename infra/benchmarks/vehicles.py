"""Measures how many cars the table of vehicles knows, and how often it agrees with what they state."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from infra.benchmarks.workload import Figures
from resources.db.connections import Connection
from resources.db.queries import fetch_values
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.enrichment.glossary.vocabulary import Glossary
from tazzz_assets.enrichment.translation.cars import implied_body, stated_body
from tazzz_assets.listings.derived import lift_derived_facts
from tazzz_assets.listings.model import Car, Engine
from tazzz_assets.listings.storage import decode_cars
from tazzz_assets.vehicles.engine_facts import market_of
from tazzz_assets.vehicles.lookup import EXACT_TOLERANCE_CC, NOMINAL_TOLERANCE_CC, identify, is_same_power

BATCH_CARS = 1000


def measure_table(conn: Connection) -> Figures:
    car_ids = fetch_values(conn, "SELECT id FROM parsed_cars ORDER BY id")
    batches = (car_ids[start : start + BATCH_CARS] for start in range(0, len(car_ids), BATCH_CARS))
    cars = (car for batch in batches for car in decode_cars(conn, batch))
    return table_figures(cars, current_glossary(conn))


def table_figures(cars: Iterable[Car], glossary: Glossary) -> Figures:
    """Returns the figures of all cars and of each market. A `_compared` count is the base of its shares."""
    tried: defaultdict[str, Counter[str]] = defaultdict(Counter)
    passed: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for car in cars:
        lift_derived_facts(car)
        market = (market_of(car.country) or "unknown").lower()
        for check, is_passed in _checks(car, glossary):
            for prefix in ("table", f"table_{market}"):
                tried[prefix][check] += 1
                passed[prefix][check] += is_passed
    figures: Figures = {}
    for prefix, counts in sorted(tried.items()):
        figures[f"{prefix}_cars"] = counts["model"]
        for check, count in counts.items():
            if check.endswith("_agrees"):
                figures[f"{prefix}_{check.removesuffix('_agrees')}_compared"] = count
            figures[f"{prefix}_{check}_pct"] = round(100 * passed[prefix][check] / count, 1)
    return figures


def _checks(car: Car, glossary: Glossary) -> Iterator[tuple[str, bool]]:
    """Yields what the table knows of the car, then whether it foretells each stated fact that is hidden."""
    table = glossary.catalogue
    vehicle = identify(table, car)
    yield "model", vehicle.model is not None
    yield "size_class", bool(vehicle.model and vehicle.model.size_class)
    yield "generation", vehicle.generation is not None
    yield "engine", bool(vehicle.rows)

    unrated = replace(car, power_hp=None)
    # An engine of unknown power agrees with any figure, so it would flatter the table.
    if car.power_hp and (rated := list(filter(_is_rated, identify(table, unrated).engines))):
        yield "power_agrees", any(is_same_power(car.power_hp, each) for each in rated)
        yield "power_is_first", is_same_power(car.power_hp, rated[0])
    if car.displacement_cc:
        engines = identify(table, replace(unrated, displacement_cc=None)).engines
        if sized := [each for each in engines if each.displacement_cc]:
            yield "displacement_agrees", any(_is_same_size(car, each) for each in sized)
    if body := stated_body(car, glossary):
        of_generation = vehicle.generation.body if vehicle.generation else None
        if usual := implied_body(car, glossary, of_generation):
            yield "body_agrees", usual == body


def _is_rated(engine: Engine) -> bool:
    return bool(engine.power_hp or engine.motor_hp)


def _is_same_size(car: Car, engine: Engine) -> bool:
    is_nominal = car.is_displacement_nominal or engine.is_displacement_nominal
    difference_cc = abs((car.displacement_cc or 0) - (engine.displacement_cc or 0))
    return difference_cc <= (NOMINAL_TOLERANCE_CC if is_nominal else EXACT_TOLERANCE_CC)
