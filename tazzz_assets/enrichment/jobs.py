"""Jobs for the quick enrichers, for each that waits for another server, and for a changed glossary."""

import dagster as dg

from resources.dagster import KIND_TAG, Runner
from tazzz_assets.enrichment.registry import ENRICHERS
from tazzz_assets.enrichment.retranslation import GLOSSARY_KIND, retranslate_cars

ENRICHERS_BY_JOB = {
    "enrich_cars": [each for each in ENRICHERS if not each.is_slow],
    **{f"fetch_{each.name}": [each] for each in ENRICHERS if each.is_slow},
}

enrichment_jobs = [
    dg.define_asset_job(
        name,
        [each.name for each in enrichers],
        description="Fills columns of the cars that need it, as `tazzz enrich` does.",
        run_tags={KIND_TAG: name},
    )
    for name, enrichers in ENRICHERS_BY_JOB.items()
]


@dg.op
def retranslate(context: dg.OpExecutionContext, runner: Runner) -> None:
    context.add_output_metadata({"updated_cars": retranslate_cars(runner)})


@dg.job(run_tags={KIND_TAG: GLOSSARY_KIND})
def apply_glossary() -> None:
    """Updates the cars that an import or a release of the glossary has yet to reach."""
    retranslate()
