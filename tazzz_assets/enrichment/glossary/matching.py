"""Moved to `vehicles`."""

from tazzz_assets.vehicles.matching import canonical_make as canonical_make  # FORWARD
from tazzz_assets.vehicles.matching import canonical_model as canonical_model  # FORWARD
from tazzz_assets.vehicles.matching import latin_spellings as latin_spellings  # FORWARD
