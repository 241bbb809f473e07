"""Keeping the ruble figures in step with the date, the rates, the tariffs and the market costs."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cache, partial
from typing import Any

import msgspec
from psycopg.sql import SQL, Identifier

from resources.compression import DamagedFrame
from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from resources.settings.money import MoneySettings
from resources.workers import MIN_ROWS_TO_SPREAD, default_workers
from tazzz_assets.cards.build.builder import BUILDER_VERSION, BuiltCard, reprice_card
from tazzz_assets.cards.build.warnings import export_warning
from tazzz_assets.cards.store.projections import (
    delete_entries,
    project_cars,
    store_cards,
    unpack_card,
)
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.storage import decode_car, decode_cars, update_cars
from tazzz_assets.listings.upkeep import tidy_after
from tazzz_assets.money.pricing import MONEY_COLUMNS, PRICED_FROM, price_car
from tazzz_assets.money.rates import Rates, adopt_market_costs, is_basis_outdated, rates_in_force

QUERIES = load_queries(__file__)
_READ_COLUMNS = ("id", "rev", "source_id", *PRICED_FROM, "landing", "is_export_restricted")
_READ_WITH_CARDS = (
    QUERIES["read_with_cards"]
    .format(columns=SQL(", ").join(Identifier("car", name) for name in _READ_COLUMNS))
    .as_string()
)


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

    rows = len(next_ids(-1, MIN_ROWS_TO_SPREAD))
    workers = workers or default_workers(conn, rows, runner.throttle.rows_per_second)
    total = 0
    for count in runner.spread(next_ids, reprice_among, workers):
        total += count
        tidy_after(conn, count)
    return total


def reprice_among(conn: Connection, car_ids: Sequence[int]) -> int:
    """Reprices the outdated ones of these cars, and stores their cards. Returns how many."""
    rates = rates_in_force(conn)
    rows = fetch_rows(conn, QUERIES["read_bases"], {"ids": list(car_ids)})
    is_outdated = cache(partial(_is_outdated, rates=rates))
    outdated_ids = [row.id for row in rows if is_outdated(row.price_basis, row.price_valid_until)]
    if not outdated_ids:
        return 0
    cars, cards = _reprice_stored_cards(conn, outdated_ids, rates)
    if other_ids := [car_id for car_id in outdated_ids if car_id not in cards]:
        for car in decode_cars(conn, other_ids):
            price_car(car, rates)
            cars.append(car)
    repriced = update_cars(conn, cars, MONEY_COLUMNS)
    revised = [cards[car.id]._replace(rev=car.rev) for car in repriced if car.id in cards]
    delete_entries(conn, store_cards(conn, revised))
    project_cars(conn, [car for car in repriced if car.id not in cards])
    return len(repriced)


def _reprice_stored_cards(
    conn: Connection, car_ids: Sequence[int], rates: Rates
) -> tuple[list[Car], dict[int, BuiltCard]]:
    """Returns, priced but only partly read, the cars whose card needs no whole build, and those cards."""
    parameters = {"ids": list(car_ids), "version": BUILDER_VERSION}
    # Each step takes the whole batch, so that its code and tables stay in the processor's cache.
    read = []
    for row_json, feed, frame in conn.execute(_READ_WITH_CARDS, parameters, binary=True).fetchall():
        with suppress(DamagedFrame, msgspec.DecodeError):
            read.append((decode_car(row_json), unpack_card(feed, frame)))
    priced = []
    for car, full_json in read:
        warning = export_warning(car)
        price_car(car, rates)
        if export_warning(car) is warning:
            priced.append((car, full_json))
    cards = {}
    for car, full_json in priced:
        with suppress(ValueError):
            cards[car.id] = reprice_card(car, full_json)
    return [car for car, _ in priced if car.id in cards], cards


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
