"""What finishes an interrupted glossary import, or follows a release."""

import dagster as dg

from resources.dagster import Database
from resources.db.leases import is_kind_alive
from sensors.runs import rest_after_cancelling, rest_after_failures, unfinished_runs
from tazzz_assets.enrichment.jobs import apply_glossary
from tazzz_assets.enrichment.retranslation import GLOSSARY_KIND, is_retranslation_due

MAX_REST_SECONDS = 1800


@dg.sensor(job=apply_glossary, minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def glossary_changed(
    context: dg.SensorEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """Updates the cars after an import that was interrupted, or a release that ships another glossary."""
    instance, name = context.instance, apply_glossary.name
    if not is_retranslation_due(database):
        return dg.SkipReason("The cars follow the glossary.")
    if is_kind_alive(database, GLOSSARY_KIND) or unfinished_runs(instance, name):
        return dg.SkipReason("The cars are being updated.")
    cancelled = rest_after_cancelling(instance, name, MAX_REST_SECONDS)
    return cancelled or rest_after_failures(instance, name, MAX_REST_SECONDS) or dg.RunRequest()
