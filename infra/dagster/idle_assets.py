"""The assets that a backfill leaves out, since they would do no work in it."""

from collections.abc import Mapping, Set
from typing import Any

import dagster as dg

from resources.settings import Settings
from tazzz_assets.enrichment.registry import ENRICHERS

DIET = dg.AssetKey("slim_configurations")
IMPORTERS = ("parsed_cars", "car_configurations")


def working_assets(
    selected: Set[dg.AssetKey], settings: Settings, run_config: Mapping[str, Any]
) -> Set[dg.AssetKey]:
    """Leaves out enrichers that are off, imports without paths, and the diet unless it is alone."""
    if selected == {DIET}:
        return selected
    ops = run_config.get("ops") or {}
    idle = [name for name in IMPORTERS if not ((ops.get(name) or {}).get("config") or {}).get("paths")]
    idle += [each.name for each in ENRICHERS if not each.is_enabled(settings)]
    if kept := selected - set(map(dg.AssetKey, idle)) - {DIET}:
        return kept
    raise dg.DagsterInvariantViolationError(
        "None of these assets would do any work: an enricher must be turned on, an import needs `paths`, "
        "and slim_configurations runs only when it is selected alone."
    )
