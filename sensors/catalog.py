"""Keeps the UI's picture true when cars arrive by command, with no run to tell of them."""

import dagster as dg

from resources.dagster import Database, table_metadata
from resources.db.connections import Connection
from tazzz_assets.cards.assets import ID_RANGES, card_projections, card_rebuild_outbox
from tazzz_assets.cards.store.ranges import occupied_ranges
from tazzz_assets.cards.verify.health import coverage_by_range
from tazzz_assets.ingest.assets import exchange_rates, parsed_cars
from tazzz_assets.ingest.journal import last_finish
from tazzz_assets.listings.storage import count_by_platform
from tazzz_assets.money.rates import rates_date
from tazzz_assets.platforms.assets import platforms


@dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def tables_changed(
    context: dg.SensorEvaluationContext, database: Database
) -> dg.SensorResult | dg.SkipReason:
    """Adds id ranges as the table grows, and records row counts and columns after each import."""
    keys = [id_range.key for id_range in occupied_ranges(database)]
    state = f"import: {last_finish(database)}; rates: {rates_date(database)}; ranges: {len(keys)}"
    if state == context.cursor:
        return dg.SkipReason("Nothing was imported.")
    context.instance.add_dynamic_partitions(ID_RANGES, keys)
    return dg.SensorResult(asset_events=_table_events(database), cursor=state)


def _table_events(conn: Connection) -> list[dg.AssetMaterialization]:
    counts = count_by_platform(conn)
    cards = table_metadata(conn, "card_projections")
    return [
        *(
            dg.AssetMaterialization(spec.key, metadata={"dagster/row_count": counts.get(code, 0)})
            for code, spec in platforms.items()
        ),
        *(
            dg.AssetMaterialization(key, metadata=table_metadata(conn, key.path[-1]))
            for key in (exchange_rates.key, parsed_cars.key, card_rebuild_outbox.key)
        ),
        *(
            dg.AssetMaterialization(
                card_projections.key,
                partition=id_range.key,
                metadata=cards | {"dagster/partition_row_count": coverage.cards},
            )
            for id_range, coverage in coverage_by_range(conn).items()
            if not coverage.neglected
        ),
    ]
