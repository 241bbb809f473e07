"""Every enricher, in the order that they run. Each becomes an asset upstream of the cards."""

from tazzz_assets.enrichment.photos.enricher import PHOTOS
from tazzz_assets.enrichment.power.enricher import POWER_ESTIMATES
from tazzz_assets.enrichment.sheet_figures import SHEET_FIGURES
from tazzz_assets.enrichment.translation.enrichers import GLOSSARY_ENRICHERS
from tazzz_assets.enrichment.translation.free_text import FREE_TEXT
from tazzz_assets.enrichment.vehicle_facts import VEHICLE_FACTS

ENRICHERS = (*GLOSSARY_ENRICHERS, SHEET_FIGURES, VEHICLE_FACTS, POWER_ESTIMATES, FREE_TEXT, PHOTOS)
