"""Moved to `vehicles`."""

from tazzz_assets.vehicles.engine_facts import KOREA as KOREA  # FORWARD
from tazzz_assets.vehicles.engine_facts import EngineFacts as EngineFacts  # FORWARD
from tazzz_assets.vehicles.engine_facts import engine_of as engine_of  # FORWARD
