"""An asset for each enricher, between the cars and their cards."""

import dagster as dg

from resources.orchestration import ProductSettings, Runner
from tazzz_assets.enrichment.enricher import Enricher
from tazzz_assets.enrichment.registry import ENRICHERS
from tazzz_assets.enrichment.runs import run_enricher


def _asset(enricher: Enricher) -> dg.AssetsDefinition:
    @dg.asset(
        name=enricher.name,
        description=enricher.description,
        deps=["parsed_cars", *enricher.upstream_assets],
        group_name="enrichment",
        metadata={"writes": ", ".join(enricher.columns), "works_on": enricher.needed_where},
    )
    def enrich(runner: Runner, settings: ProductSettings) -> dg.MaterializeResult[None]:
        return dg.MaterializeResult(metadata=run_enricher(runner, enricher, settings))

    return enrich


enricher_assets = [_asset(enricher) for enricher in ENRICHERS]
