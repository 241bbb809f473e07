"""The disk, the database's size and the capacity, which are only observed, and the backups."""

import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg
import msgspec

from resources.capacity import measure_capacity
from resources.dagster import (
    SINGLE_RUN_TAG,
    Database,
    ProductSettings,
    table_spec,
)
from resources.files.disk import MB
from tazzz_assets.operations.monitoring.capacity import (
    advise_on_reserve,
    cache_fault,
    disk_fault,
    measure_memory,
    measure_storage,
    record_disk_use,
    searches_fault,
)

DISK, DATABASE, CAPACITY = (dg.AssetKey(["host", name]) for name in ("disk", "database_size", "capacity"))

backups = table_spec("backups", "The dumps of the whole database, a row for each.", "host")

# Dagster is pinned to one minor version, and every process would print this at its start.
warnings.filterwarnings("ignore", ".*`multi_observable_source_asset`", dg.BetaWarning)


@dg.multi_observable_source_asset(  # type: ignore[untyped-decorator]
    specs=[
        dg.AssetSpec(DISK, description="The database's volume, and the days that it lasts."),
        dg.AssetSpec(DATABASE, deps=["parsed_cars"], description="The database's size and growth."),
        dg.AssetSpec(CAPACITY, description="The memory budget, and the searches that fit into it."),
    ],
    check_specs=[
        dg.AssetCheckSpec(
            "disk_lasts", asset=DISK, description="The disk lasts TAZZZ_CAPACITY_WARNING_DAYS."
        ),
        dg.AssetCheckSpec("fits_in_cache", asset=DATABASE, description="The hot data fits for as long."),
        dg.AssetCheckSpec("searches_fit", asset=CAPACITY, description="TAZZZ_WANTED_SEARCHES fit at once."),
    ],
    group_name="host",
)
def host(database: Database, settings: ProductSettings) -> Iterator[dg.ObserveResult]:
    capacity = measure_capacity(settings)
    storage, memory = (
        measure_storage(database, settings, capacity),
        measure_memory(database, settings, capacity),
    )
    if storage.disk_used_mb is not None:
        record_disk_use(database, storage.disk_used_mb * MB)
    sizes = msgspec.to_builtins(storage)
    disk = {name: sizes.pop(name) for name in list(sizes) if name.startswith(("disk_", "volume"))}
    budget = msgspec.to_builtins(memory) | {"advice": advise_on_reserve(memory)}
    yield _observed(DISK, disk, "disk_lasts", disk_fault(storage, settings))
    yield _observed(DATABASE, sizes, "fits_in_cache", cache_fault(storage, settings))
    yield _observed(CAPACITY, budget, "searches_fit", searches_fault(memory, settings))


def _observed(
    key: dg.AssetKey, metadata: dict[str, Any], check_name: str, fault: str | None
) -> dg.ObserveResult:
    check = dg.AssetCheckResult(
        passed=fault is None,
        asset_key=key,
        check_name=check_name,
        description=fault,
        severity=dg.AssetCheckSeverity.WARN,
    )
    return dg.ObserveResult(asset_key=key, metadata=metadata, check_results=[check])


observe_host = dg.define_asset_job(
    "observe_host",
    dg.AssetSelection.assets(DISK, DATABASE, CAPACITY),
    description="Records and checks what `tazzz host capacity` shows.",
    tags={SINGLE_RUN_TAG: "observe_host"},  # Dagster offers an observation no pool.
)
