"""Estimates of the power and displacement that a listing does not state, from stored cars and ratings."""

from tazzz_assets.enrichment.power.enricher import POWER_ESTIMATES
from tazzz_assets.enrichment.power.estimator import likely_range_hp

__all__ = ["POWER_ESTIMATES", "likely_range_hp"]
