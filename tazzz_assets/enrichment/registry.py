"""Every enricher, in the order that they run. Each becomes an asset upstream of the cards."""

from tazzz_assets.enrichment import free_text, glossary_enrichers, photos, power

ENRICHERS = (*glossary_enrichers.ENRICHERS, *power.ENRICHERS, *free_text.ENRICHERS, *photos.ENRICHERS)
