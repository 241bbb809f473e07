"""The platforms, where lineage starts."""

import dagster as dg

from tazzz_assets.platforms.registry import REGISTRY

platforms = {
    adapter.code: dg.AssetSpec(
        ["platforms", adapter.code],
        description=f"Listings of {adapter.title} ({adapter.country}, prices in {adapter.currency}).",
        group_name="platforms",
    )
    for adapter in REGISTRY
}
platform_specs = list(platforms.values())
