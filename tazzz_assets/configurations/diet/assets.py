"""The slim sheets. Materialising a partition is the diet for that range of rows."""

from collections.abc import Iterator

import dagster as dg
import msgspec

from resources.dagster import ProductSettings, Runner
from tazzz_assets.cards.store.ranges import IdRange
from tazzz_assets.configurations.diet.report import read_report
from tazzz_assets.configurations.diet.rewrite import OUTSIDE_READERS_WARNING, slim_sheets
from tazzz_assets.configurations.diet.work import Work

ID_RANGES = "configuration_id_ranges"


class Diet(dg.Config):
    dry_run: bool = False


@dg.asset(
    deps=["car_configurations"],
    partitions_def=dg.DynamicPartitionsDefinition(name=ID_RANGES),
    description=f"Spec sheets cut to the keys in use, as by `tazzz configs diet`. {OUTSIDE_READERS_WARNING}",
    group_name="configurations",
    kinds={"postgres"},
    output_required=False,
)
def slim_configurations(
    context: dg.AssetExecutionContext, config: Diet, runner: Runner, settings: ProductSettings
) -> Iterator[dg.MaterializeResult[None]]:
    context.log.warning(OUTSIDE_READERS_WARNING)
    work = Work(runner, settings, context.log.warning)
    result = slim_sheets(work, IdRange.from_key(context.partition_key), is_dry_run=config.dry_run)
    if result.faults or result.new_keys:
        context.log.warning(f"Left as they were: {result.faults}. New keys: {result.new_keys}.")
    metadata = msgspec.to_builtins(result) | msgspec.to_builtins(read_report(runner.conn))
    if config.dry_run:
        context.log_event(
            dg.AssetObservation(context.asset_key, partition=context.partition_key, metadata=metadata)
        )
    else:
        yield dg.MaterializeResult(metadata=metadata)
