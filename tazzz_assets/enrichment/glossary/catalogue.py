"""Moved to `vehicles`."""

from tazzz_assets.vehicles.model import name_key as name_key  # FORWARD
from tazzz_assets.vehicles.table import shipped_table

shipped_catalogue = shipped_table  # FORWARD
