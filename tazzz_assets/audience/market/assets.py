"""Market prices and the two feeds."""

from typing import Any

import dagster as dg

from resources.dagster import KIND_TAG, Database, table_metadata
from tazzz_assets.audience.market.feeds import Feed, preview_snapshot
from tazzz_assets.audience.market.prices import preview_market_prices
from tazzz_assets.audience.market.refresh import MARKET_PRICES, refresh_asset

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
visitor_marks = [
    dg.AssetSpec(name, description=description, group_name="market", kinds={"postgres"})
    for name, description in (
        ("visitor_views", "The full cards that visitors opened."),
        ("visitor_favorites", "The cars that visitors marked."),
    )
]


@dg.asset(deps=["parsed_cars"], group_name="market", kinds={"postgres"})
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


@dg.asset(deps=["parsed_cars"], group_name="market", kinds={"postgres"})
def showcase(database: Database) -> dg.MaterializeResult[None]:
    """The ids behind GET /feeds/showcase: recent, complete, undamaged cars of many makes."""
    return _refresh_feed(database, Feed.SHOWCASE)


@dg.asset(deps=["parsed_cars", *visitor_marks], group_name="market", kinds={"postgres"})
def popular(database: Database) -> dg.MaterializeResult[None]:
    """The ids behind GET /feeds/popular: by recent views and favourites, then the most offered models."""
    return _refresh_feed(database, Feed.POPULAR)


refresh_market = dg.define_asset_job(
    "refresh_market",
    [showcase, popular, market_prices],
    description="Refreshes the feeds and the market prices, as `tazzz market refresh` does.",
    run_tags={KIND_TAG: "market"},
)


def _refresh_feed(database: Database, feed: Feed) -> dg.MaterializeResult[None]:
    row_count = refresh_asset(database, feed.value)
    return dg.MaterializeResult(
        metadata=table_metadata(database, "feed_snapshots")
        | {"dagster/row_count": row_count}
        | _preview(preview_snapshot(database, feed, PREVIEW_ROWS))
    )


def _preview(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """A table and not Markdown, so that a name from an advert stays text."""
    return {"preview": dg.MetadataValue.table([dg.TableRecord(row) for row in rows])} if rows else {}
