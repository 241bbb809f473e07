"""Refreshing the feeds' snapshots and the table of market prices, and knowing when each is due."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from psycopg.rows import dict_row
from psycopg.sql import SQL
from psycopg.types.json import Jsonb

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from tazzz_assets.audience.market.fitting import Offers, fit_market
from tazzz_assets.audience.market.platform_levels import ListedOffers, platform_factors
from tazzz_assets.audience.market.rankings import Feed, activity_state, store_snapshot
from tazzz_assets.cards.read.full_overlays import MIN_COMPARABLE_CARS
from tazzz_assets.cards.read.market_overlays import FAMILY_KEY_SQL, IS_SUSPICIOUS_SQL, ODD_MILEAGE_SQL

QUERIES = load_queries(__file__)

MARKET_PRICES = "market_prices"
# The pause grows with the work that a refresh takes: ten minutes at 480,000 cars.
CARS_PER_PAUSE_SECOND = 800
ACTIVITY_PAUSE_SECONDS = 300


class MarketCars(NamedTuple):
    """The active cars of one family in one country, except the unsound and those with an odd mileage.

    Their prices are divided by their platforms' factors.
    """

    model_family: str
    country: str | None
    is_synthetic: bool
    platforms: Counter[str]
    offers: Offers
    platform_factors: dict[str, float] | None = None


def read_markets(conn: Connection) -> Iterator[MarketCars]:
    statement = QUERIES["markets"].format(
        family_key=SQL(FAMILY_KEY_SQL), has_odd_mileage=SQL(ODD_MILEAGE_SQL)
    )
    countries: defaultdict[tuple[str | None, bool], dict[str, ListedOffers]] = defaultdict(dict)
    for family, country, is_synthetic, platforms, *figures in conn.execute(statement, binary=True):
        listed = ListedOffers(np.array(platforms), Offers(*np.array(figures, float)))
        countries[country, is_synthetic][family] = listed
    for (country, is_synthetic), markets in countries.items():
        factors = platform_factors(markets.values())
        for family, listed in markets.items():
            counts = Counter(listed.platforms.tolist())
            yield MarketCars(family, country, is_synthetic, counts, listed.levelled(factors), factors or None)


def store_market_prices(conn: Connection) -> int:
    """Stores a new version of `market_estimates`, and then `market_prices`, whose rows it counts."""
    estimates = [
        (
            *(market.model_family, market.country, market.is_synthetic, _main_platforms(market.platforms)),
            *(*price, market.platform_factors and Jsonb(market.platform_factors)),
        )
        for market in read_markets(conn)
        for price in fit_market(market.offers)
    ]
    conn.execute(QUERIES["clear_prices"])
    with conn.cursor().copy(QUERIES["store_estimates"]) as copy:
        for estimate in estimates:
            copy.write_row(estimate)
    statement = QUERIES["store_prices"].format(
        family_key=SQL(FAMILY_KEY_SQL), is_suspicious=SQL(IS_SUSPICIOUS_SQL)
    )
    return conn.execute(statement, prepare=False).rowcount


def _main_platforms(counts: Counter[str]) -> list[str]:
    largest, *others = sorted(counts, key=lambda platform: (-counts[platform], platform))
    return [largest, *(platform for platform in others if counts[platform] >= MIN_COMPARABLE_CARS)]


def preview_market_prices(conn: Connection, limit: int) -> list[dict[str, Any]]:
    """Returns the largest groups."""
    return conn.cursor(row_factory=dict_row).execute(QUERIES["preview_prices"], {"limit": limit}).fetchall()


_STORES: dict[str, Callable[[Connection], int]] = {
    MARKET_PRICES: store_market_prices,  # It comes first, since the showcase reads it.
    **{feed.value: partial(store_snapshot, feed=feed) for feed in Feed},
}


def refresh_market(conn: Connection) -> dict[str, int]:
    """Refreshes every asset, and returns the rows of each. In autocommit mode each commits by itself."""
    return {asset: refresh_asset(conn, asset) for asset in _STORES}


def refresh_asset(conn: Connection, asset: str) -> int:
    """Refreshes one asset, and returns its rows.

    Readers see the old rows until the commit, and never wait.
    """
    with conn.transaction():
        conn.execute(QUERIES["lock"], {"asset": asset})
        # This comes first, so that a change that commits during it leaves the asset due.
        sources = {"changes_count": count_changes(conn), "marks_state": _activity_read_by(conn, asset)}
        conn.execute(QUERIES["record"], {"asset": asset, **sources})
        return _STORES[asset](conn)


def due_assets(conn: Connection) -> list[str]:
    return [asset for asset in _STORES if _is_due(conn, asset)]


def count_changes(conn: Connection) -> int:
    """Returns a count that rises whenever an active car appears, changes or leaves."""
    return int(fetch_value(conn, QUERIES["count_changes"]))


def _is_due(conn: Connection, asset: str) -> bool:
    refreshes = fetch_rows(conn, QUERIES["last"], {"asset": asset})
    if not refreshes:
        return bool(fetch_value(conn, QUERIES["has_active_cars"]))
    (last,) = refreshes
    if last.age_seconds < last.active_cars // CARS_PER_PAUSE_SECOND:
        return False
    if count_changes(conn) != last.changes_count:
        return True
    return bool(
        last.age_seconds >= ACTIVITY_PAUSE_SECONDS and _activity_read_by(conn, asset) != last.marks_state
    )


def _activity_read_by(conn: Connection, asset: str) -> str | None:
    return activity_state(conn) if asset == Feed.POPULAR else None
