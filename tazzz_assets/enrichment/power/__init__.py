"""Estimates of the power and displacement that a listing does not state, from stored cars and ratings."""

from tazzz_assets.enrichment.power.enricher import POWER_ESTIMATES as POWER_ESTIMATES  # FORWARD
from tazzz_assets.enrichment.power.estimator import likely_range_hp as likely_range_hp  # FORWARD
