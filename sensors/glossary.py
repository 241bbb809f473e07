"""The glossary's import job, and what finishes an import or follows a release."""

from pathlib import Path

import dagster as dg
import msgspec

from resources.leases import is_kind_alive
from resources.orchestration import KIND_TAG, Database, Runner
from sensors.runs import rest_after_cancelling, rest_after_failures, unfinished_runs
from tazzz_assets.enrichment.jobs import apply_glossary
from tazzz_assets.enrichment.retranslation import GLOSSARY_KIND, is_retranslation_due
from tazzz_assets.ingest import glossary_import

MAX_REST_SECONDS = 1800


class GlossaryFile(dg.Config):
    path: str


@dg.op
def load_glossary_file(context: dg.OpExecutionContext, config: GlossaryFile, runner: Runner) -> None:
    report = glossary_import.import_glossary(runner, Path(config.path))
    for note in report.first_rejects:
        context.log.warning(f"Rejected{f' line {note.line}' if note.line else ''}: {note.cause}")
    context.add_output_metadata(msgspec.to_builtins(report))


@dg.job(run_tags={KIND_TAG: GLOSSARY_KIND})
def import_glossary() -> None:
    """Stores a file's translations and updates the cars that use them, as `tazzz glossary import` does."""
    load_glossary_file()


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
