"""Bringing `price_rub` up to the rates in force, cards included."""

from collections.abc import Sequence
from typing import Any

from resources.batches import BatchRunner
from resources.database import Connection
from resources.queries import load_queries
from tazzz_assets.cards.projections import project_cars
from tazzz_assets.listings.storage import decode_cars, update_cars
from tazzz_assets.money.pricing import MAX_RATE_DRIFT, MONEY_COLUMNS, price_car
from tazzz_assets.money.rates import Rates, rates_in_force

QUERIES = load_queries(__file__)


def reprice_all(runner: BatchRunner) -> int:
    """Reprices each car that lacks rubles or is too far off the rate. Returns how many."""
    conn = runner.conn
    rates = rates_in_force(conn)

    def next_ids(after_id: int, limit: int) -> list[int]:
        return _mispriced(conn, rates, after_id=after_id, limit=limit)

    return sum(runner.run(next_ids, lambda ids: _reprice(conn, ids, rates)))


def reprice_among(conn: Connection, car_ids: Sequence[int]) -> int:
    rates = rates_in_force(conn)
    return _reprice(conn, _mispriced(conn, rates, ids=list(car_ids)), rates)


def _mispriced(conn: Connection, rates: Rates, **scope: Any) -> list[int]:
    parameters = {
        "currencies": list(rates),
        "rates": [rate.rub_per_unit for rate in rates.values()],
        "max_drift": MAX_RATE_DRIFT,
        "ids": None,
        "after_id": None,
        "limit": None,
    }
    return [car_id for (car_id,) in conn.execute(QUERIES["mispriced"], parameters | scope, prepare=False)]


def _reprice(conn: Connection, car_ids: Sequence[int], rates: Rates) -> int:
    cars = decode_cars(conn, car_ids)
    for car in cars:
        price_car(car, rates)
    repriced = update_cars(conn, cars, MONEY_COLUMNS)
    project_cars(conn, repriced)
    return len(repriced)
