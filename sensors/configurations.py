"""What notices spec sheets that no import has read: those of SQL, a copied site or the diet."""

import dagster as dg

from resources.dagster import Database
from sensors.runs import rest_after_cancelling, rest_after_failures, unfinished_runs
from tazzz_assets.configurations.figure_store import has_unread_sheets
from tazzz_assets.configurations.jobs import read_sheet_figures

MAX_REST_SECONDS = 1800


@dg.sensor(job=read_sheet_figures, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def sheets_changed(context: dg.SensorEvaluationContext, database: Database) -> dg.RunRequest | dg.SkipReason:
    """Reads the power and displacement of new and changed sheets; the enrichers take them to the cars."""
    instance, name = context.instance, read_sheet_figures.name
    if not has_unread_sheets(database):
        return dg.SkipReason("Every sheet has been read.")
    if unfinished_runs(instance, name):
        return dg.SkipReason("The sheets are being read.")
    cancelled = rest_after_cancelling(instance, name, MAX_REST_SECONDS)
    return cancelled or rest_after_failures(instance, name, MAX_REST_SECONDS) or dg.RunRequest()
