"""Every enricher, in the order that they run. Each becomes an asset upstream of the cards."""

from tazzz_assets.enrichment import free_text, glossary_enrichers, photos, power, sheet_figures

ENRICHERS = (
    *glossary_enrichers.ENRICHERS,
    *sheet_figures.ENRICHERS,
    *power.ENRICHERS,
    *free_text.ENRICHERS,
    *photos.ENRICHERS,
)
