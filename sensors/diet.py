"""Keeps the diet's partitions up with the table. Only an operator starts the diet."""

import dagster as dg

from resources.dagster import Database
from tazzz_assets.configurations.diet.assets import ID_RANGES
from tazzz_assets.configurations.diet.jobs import diet_configurations
from tazzz_assets.configurations.diet.ranges import occupied_ranges


@dg.sensor(
    job=diet_configurations, minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING
)
def configuration_ranges(
    context: dg.SensorEvaluationContext, database: Database
) -> dg.SensorResult | dg.SkipReason:
    """Adds a partition for each new range of spec sheets, and launches nothing."""
    known = set(context.instance.get_dynamic_partitions(ID_RANGES))
    if keys := [each.key for each in occupied_ranges(database) if each.key not in known]:
        return dg.SensorResult(dynamic_partitions_requests=[dg.AddDynamicPartitionsRequest(ID_RANGES, keys)])
    return dg.SkipReason("Every range has its partition.")
