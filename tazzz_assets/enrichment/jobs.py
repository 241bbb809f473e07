"""One job for the quick enrichers, and one for each that waits for another server."""

import dagster as dg

from resources.orchestration import KIND_TAG
from tazzz_assets.enrichment.registry import ENRICHERS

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
