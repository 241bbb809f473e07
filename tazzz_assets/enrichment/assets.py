"""An asset for each enricher, between the cars and their cards."""

import dagster as dg

from resources.orchestration import ProductSettings, Runner
from tazzz_assets.enrichment.enricher import Enricher
from tazzz_assets.enrichment.registry import ENRICHERS
from tazzz_assets.enrichment.runs import run_enricher

# The setting that turns each optional enricher on.
SWITCHES = {"free_text": "TAZZZ_LLM_BASE_URL", "photos": "TAZZZ_PHOTO_MIRROR"}


def _asset(enricher: Enricher) -> dg.AssetsDefinition:
    @dg.asset(
        name=enricher.name,
        description=enricher.description,
        deps=["parsed_cars", *enricher.upstream_assets],
        group_name="enrichment",
        metadata={"writes": ", ".join(enricher.columns), "works_on": enricher.needed_where},
    )
    def enrich(
        context: dg.AssetExecutionContext, runner: Runner, settings: ProductSettings
    ) -> dg.MaterializeResult[None]:
        if not enricher.is_enabled(settings):
            # Still a result, or a backfill would not count the asset as done.
            reason = f"It is turned off until {SWITCHES.get(enricher.name, 'its setting')} is set."
            context.log.warning(f"Skipped {enricher.name}. {reason}")
            return dg.MaterializeResult(metadata={"skipped": reason})
        return dg.MaterializeResult(metadata=run_enricher(runner, enricher, settings))

    return enrich


enricher_assets = [_asset(enricher) for enricher in ENRICHERS]
