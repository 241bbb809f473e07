"""The outbox and the stored cards. Materialising a partition of the cards is the backfill."""

import dagster as dg
import msgspec

from resources.orchestration import Runner, table_metadata
from tazzz_assets.cards.ranges import IdRange
from tazzz_assets.cards.reconcile import rebuild_cards
from tazzz_assets.cards.versions import BUILDER_VERSION
from tazzz_assets.enrichment.registry import ENRICHERS

ID_RANGES = "car_id_ranges"

card_rebuild_outbox = dg.AssetSpec(
    "card_rebuild_outbox",
    deps=["parsed_cars", *(enricher.name for enricher in ENRICHERS)],
    description="Changes whose card is not stored yet. A trigger appends them; the drain deletes them.",
    group_name="cards",
    kinds={"postgres"},
)


@dg.asset(
    deps=["parsed_cars", card_rebuild_outbox],
    partitions_def=dg.DynamicPartitionsDefinition(name=ID_RANGES),
    group_name="cards",
    kinds={"postgres"},
    metadata={"builder_version": BUILDER_VERSION},
)
def card_projections(context: dg.AssetExecutionContext, runner: Runner) -> dg.MaterializeResult[None]:
    """The finished Russian card of each car, as the API serves it. Imports and the drain keep it current.

    Materialise partitions (ranges of car ids) to backfill: only cards that differ are written.
    """
    result = rebuild_cards(runner, IdRange.from_key(context.partition_key))
    return dg.MaterializeResult(
        metadata=table_metadata(runner.conn, "card_projections")
        | msgspec.to_builtins(result)
        | {"dagster/partition_row_count": result.checked - result.unbuildable}
    )
