"""The outbox and the stored cards. Materialising a partition of the cards is the backfill."""

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import Database, ProductSettings, Runner, table_metadata
from tazzz_assets.cards.store.disk import require_free_disk
from tazzz_assets.cards.store.ranges import IdRange
from tazzz_assets.cards.store.versions import BUILDER_VERSION
from tazzz_assets.cards.verify import checks
from tazzz_assets.cards.verify.reconcile import rebuild_cards
from tazzz_assets.enrichment.registry import ENRICHERS

ID_RANGES = "car_id_ranges"

card_rebuild_outbox = dg.AssetSpec(
    "card_rebuild_outbox",
    deps=["parsed_cars", *(enricher.name for enricher in ENRICHERS)],
    description="Changes whose card is not stored yet. A trigger appends them; the drain deletes them.",
    group_name="cards",
    kinds={"postgres"},
)


class Backfill(dg.Config):
    rewrite_all: bool = Field(default=False, description="Write every card, also those that do not differ.")


@dg.asset(
    deps=["parsed_cars", card_rebuild_outbox],
    partitions_def=dg.DynamicPartitionsDefinition(name=ID_RANGES),
    group_name="cards",
    kinds={"postgres"},
    metadata={"builder_version": BUILDER_VERSION},
)
def card_projections(
    context: dg.AssetExecutionContext, runner: Runner, settings: ProductSettings, config: Backfill
) -> dg.MaterializeResult[None]:
    """The finished Russian card of each car, as the API serves it. Imports and the drain keep it current.

    Materialise partitions (ranges of car ids) to backfill: only cards that differ are written.
    """
    id_range = IdRange.from_key(context.partition_key)
    require_free_disk(runner.conn, settings, context.log.warning, id_range)
    result = rebuild_cards(runner, id_range, rewrite_all=config.rewrite_all)
    return dg.MaterializeResult(
        metadata=table_metadata(runner.conn, "card_projections")
        | msgspec.to_builtins(result)
        | {"dagster/partition_row_count": result.checked - result.unbuildable}
    )


def _check_result(verdict: checks.Verdict) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(passed=verdict.has_passed, metadata=msgspec.to_builtins(verdict))


@dg.asset_check(asset=card_projections)
def coverage(database: Database) -> dg.AssetCheckResult:
    """Every car has a stored card, or waits in the outbox for one."""
    return _check_result(checks.check_coverage(database))


@dg.asset_check(asset=card_projections)
def freshness(database: Database, settings: ProductSettings) -> dg.AssetCheckResult:
    """Every stale card waits in the outbox, and none for longer than the alert allows."""
    return _check_result(checks.check_freshness(database, settings.alert_lag_seconds))


@dg.asset_check(asset=card_projections)
def parity(database: Database) -> dg.AssetCheckResult:
    """In a sample, each current card equals a fresh build, byte for byte."""
    return _check_result(checks.check_parity(database))


@dg.asset_check(asset=card_projections)
def foreign_script(database: Database) -> dg.AssetCheckResult:
    """In a sample, no stored card holds a Chinese, Korean, Japanese or private-use character."""
    return _check_result(checks.check_foreign_script(database))
