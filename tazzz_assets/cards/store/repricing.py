"""Keeping the ruble figures in step with the date, the rates, the tariffs and the market costs."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from resources.settings.money import MoneySettings
from resources.workers import MIN_ROWS_TO_SPREAD, default_workers
from tazzz_assets.cards.store.projections import project_cars, vacuuming_cards
from tazzz_assets.listings.storage import decode_cars, update_cars
from tazzz_assets.money.pricing import MONEY_COLUMNS, price_car
from tazzz_assets.money.rates import Rates, adopt_market_costs, is_basis_outdated, rates_in_force

QUERIES = load_queries(__file__)


def needs_repricing(conn: Connection) -> bool:
    """Returns whether a car's figures are outdated, not counting cars that are queued or parked."""
    scope = _outdated_scope(conn)
    return bool(scope and conn.execute(QUERIES["find_neglected"], scope, prepare=False).fetchone())


def reprice_with(runner: BatchRunner, settings: MoneySettings, *, workers: int | None = 1) -> int:
    """Stores the market costs of `settings` in the database, then reprices as `reprice_all` does."""
    adopt_market_costs(runner.conn, settings)
    return reprice_all(runner, workers=workers)


def reprice_all(runner: BatchRunner, *, workers: int | None = 1) -> int:
    """Reprices each car whose figures are outdated, and builds its card. Returns how many."""
    conn = runner.conn
    scope = _outdated_scope(conn)
    if scope is None:
        return 0

    def next_ids(after_id: int, limit: int) -> list[int]:
        parameters = scope | {"after_id": after_id, "limit": limit}
        return fetch_values(conn, QUERIES["next_outdated"], parameters, prepare=False)

    workers = workers or default_workers(conn, len(next_ids(-1, MIN_ROWS_TO_SPREAD)))
    return sum(vacuuming_cards(conn, runner.spread(next_ids, reprice_among, workers), int))


def reprice_among(conn: Connection, car_ids: Sequence[int]) -> int:
    """Reprices the outdated ones of these cars, and stores their cards. Returns how many."""
    rates = rates_in_force(conn)
    rows = fetch_rows(conn, QUERIES["read_bases"], {"ids": list(car_ids)})
    cars = decode_cars(
        conn, [row.id for row in rows if _is_outdated(row.price_basis, row.price_valid_until, rates)]
    )
    for car in cars:
        price_car(car, rates)
    repriced = update_cars(conn, cars, MONEY_COLUMNS)
    project_cars(conn, repriced)
    return len(repriced)


def _is_outdated(basis: str | None, valid_until: date | None, rates: Rates) -> bool:
    return (valid_until or date.max) < rates.today or is_basis_outdated(basis, rates)


def _outdated_scope(conn: Connection) -> dict[str, Any] | None:
    """Returns the parameters that select the outdated cars, or None if there is none."""
    rates = rates_in_force(conn)
    in_use = fetch_rows(conn, QUERIES["bases_in_use"])
    if not any(_is_outdated(row.price_basis, row.price_valid_until, rates) for row in in_use):
        return None
    return {
        "outdated": [row.price_basis for row in in_use if is_basis_outdated(row.price_basis, rates)],
        "in_use": [row.price_basis for row in in_use],
        "today": rates.today,
    }
