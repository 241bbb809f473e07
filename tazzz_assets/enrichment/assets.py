"""An asset for each enricher, between the cars and their cards."""

import dagster as dg

from resources.dagster import ProductSettings, Runner
from tazzz_assets.enrichment.enricher import Enricher
from tazzz_assets.enrichment.registry import ENRICHERS
from tazzz_assets.enrichment.runs import run_enricher, why_off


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
            reason = why_off(enricher)
            context.log.warning(f"Skipped {enricher.name}. {reason}")
            return dg.MaterializeResult(metadata={"skipped": reason})
        return dg.MaterializeResult(metadata=run_enricher(runner, enricher, settings))

    return enrich


enricher_assets = [_asset(enricher) for enricher in ENRICHERS]
