"""What imports the files that are dropped into the inbox."""

import dagster as dg

from resources.dagster import ProductSettings
from sensors.runs import rest_after_failures, unfinished_runs
from tazzz_assets.ingest.inbox_folder import Inbox
from tazzz_assets.ingest.jobs import import_inbox
from tazzz_assets.ingest.journal import storable

MAX_REST_SECONDS = 300
NAMED_FILES = 5


@dg.sensor(job=import_inbox, minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def inbox_has_files(
    context: dg.SensorEvaluationContext, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Starts one run for all the finished files in the home's inbox folder."""
    inbox = Inbox(settings)
    if not inbox.has_work():
        left = [f" Passed over {path}: {why}." for path, why in inbox.passed_over.items()]
        return dg.SkipReason(storable(f"No finished file in {inbox.path}.{''.join(left[:NAMED_FILES])}"))
    if unfinished_runs(context.instance, import_inbox.name):
        return dg.SkipReason("The inbox is being imported.")
    return rest_after_failures(context.instance, import_inbox.name, MAX_REST_SECONDS) or dg.RunRequest()
