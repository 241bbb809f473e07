from tazzz_assets.enrichment.enricher import Enricher

ENRICHERS: tuple[Enricher, ...] = ()
