"""The market prices, the two feeds, and the tables that visitors fill."""

from typing import Any

import dagster as dg

from resources.dagster import (
    Database,
    Pool,
    table_metadata,
    table_spec,
)
from tazzz_assets.audience.market.rankings import Feed, preview_snapshot
from tazzz_assets.audience.market.refresh import MARKET_PRICES, preview_market_prices, refresh_asset

PREVIEW_ROWS = 15

_SOURCE_COLUMNS = {
    **{name: name for name in ("make", "model", "year", "platform", "country", "is_synthetic")},
    **dict.fromkeys(("cars_count", "lower_quartile_rub", "median_rub", "upper_quartile_rub"), "price_rub"),
    "median_mileage_km": "mileage_km",
}
_COLUMN_LINEAGE = dg.TableColumnLineage(
    {
        name: [dg.TableColumnDep(dg.AssetKey("parsed_cars"), source)]
        for name, source in _SOURCE_COLUMNS.items()
    }
)

# The API writes these tables.
visitor_tables = [
    table_spec("visitor_views", "The full cards that visitors opened.", "market"),
    table_spec("visitor_favorites", "The cars that visitors added to their favorites.", "market"),
]
visitor_alert_matches = table_spec(
    "visitor_alert_matches",
    "The new and cheaper cars that visitors' alerts found.",
    "market",
    ("parsed_cars",),
)


@dg.asset(deps=["parsed_cars"], group_name="market", kinds={"postgres"}, pool=Pool.MARKET)
def market_prices(database: Database) -> dg.MaterializeResult[None]:
    """Count, median and quartiles of asking prices by make, model, year and platform.

    A full card compares its price with these.
    """
    refresh_asset(database, MARKET_PRICES)
    return dg.MaterializeResult(
        metadata=table_metadata(database, MARKET_PRICES)
        | {"dagster/column_lineage": _COLUMN_LINEAGE}
        | _preview(preview_market_prices(database, PREVIEW_ROWS))
    )


@dg.asset(deps=["parsed_cars"], group_name="market", kinds={"postgres"}, pool=Pool.MARKET)
def showcase(database: Database) -> dg.MaterializeResult[None]:
    """The ids behind GET /feeds/showcase: recent, complete, undamaged cars of many makes."""
    return _refresh_feed(database, Feed.SHOWCASE)


@dg.asset(deps=["parsed_cars", *visitor_tables], group_name="market", kinds={"postgres"}, pool=Pool.MARKET)
def popular(database: Database) -> dg.MaterializeResult[None]:
    """The ids behind GET /feeds/popular: by recent views and favourites, then the most offered models."""
    return _refresh_feed(database, Feed.POPULAR)


refresh_market = dg.define_asset_job(
    "refresh_market",
    [showcase, popular, market_prices],
    description="Refreshes the feeds and the market prices, as `tazzz market refresh` does.",
)


def _refresh_feed(database: Database, feed: Feed) -> dg.MaterializeResult[None]:
    row_count = refresh_asset(database, feed.value)
    return dg.MaterializeResult(
        metadata=table_metadata(database, "feed_snapshots")
        | {"dagster/row_count": row_count}
        | _preview(preview_snapshot(database, feed, PREVIEW_ROWS))
    )


def _preview(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns the rows as a table and not as Markdown, so that a name from an advert stays text."""
    return {"preview": dg.MetadataValue.table([dg.TableRecord(row) for row in rows])} if rows else {}
