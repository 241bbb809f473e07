"""`tazzz host capacity`."""

import msgspec

from infra.cli.common import JsonFlag, open_database, print_json, print_line
from resources.capacity import measure_capacity
from resources.settings import load_settings
from tazzz_assets.operations.monitoring.capacity import (
    advise_on_reserve,
    cache_fault,
    disk_fault,
    measure_memory,
    measure_storage,
    searches_fault,
)


def capacity(*, json: JsonFlag = False) -> None:
    """The memory budget, the searches that fit, and how long disk and cache last."""
    settings = load_settings()
    with open_database() as conn:
        measured = measure_capacity(settings)
        memory, storage = measure_memory(conn, settings, measured), measure_storage(conn, settings, measured)
    faults = [disk_fault(storage, settings), cache_fault(storage, settings)]
    warnings = [each for each in (*faults, searches_fault(memory, settings)) if each]
    if json:
        figures = msgspec.structs.asdict(memory) | msgspec.structs.asdict(storage)
        print_json(figures | {"advice": advise_on_reserve(memory), "warnings": warnings})
        return

    def lasts(days: int | None) -> str:
        unknown = (
            "too little history to say how long it lasts" if storage.cars_per_day is None else "no growth"
        )
        return unknown if days is None else "lasts over ten years" if days > 3650 else f"lasts {days:,} days"

    programs = ", ".join(f"{name} {size_mb:,}" for name, size_mb in memory.largest_programs_mb.items())
    cap = f"; the settings allow {memory.search_cap}" if memory.search_cap else ""
    rate = "unknown" if storage.cars_per_day is None else f"{storage.cars_per_day:,.0f} cars a day"
    lines = {
        "memory": f"{memory.total_mb:,} MB ({memory.limited_by}), {memory.available_mb:,} available",
        "budget": f"{memory.budget_mb:,} MB for searches, after a reserve of {memory.reserve_mb:,}",
        "others": f"{memory.others_mb:,} MB ({programs})",
        "searches": f"{memory.searches_that_fit} of {memory.search_weight_mb} MB fit, "
        f"{memory.searches_running} running{cap}",
        "database": f"{storage.database_mb:,} MB, {storage.cars:,} cars",
        "growth": f"{rate} ({storage.growth_basis})",
        "disk": f"{storage.disk_free_mb:,} MB free; {lasts(storage.disk_days_left)}"
        if storage.volume
        else "unknown for an outside database; set TAZZZ_DATABASE_VOLUME",
        "cache": f"{storage.hot_data_mb:,} of {storage.cache_mb:,} MB; {lasts(storage.cache_days_left)}",
    }
    for line in (
        *(f"{name:<9} {text}" for name, text in lines.items()),
        advise_on_reserve(memory),
        *warnings,
    ):
        print_line(line)
