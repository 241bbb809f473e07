"""What is wrong with the disk, the database's size and the memory. Each gives a sentence, or None."""

from resources.settings import Settings
from tazzz_assets.operations.monitoring.host.memory import Memory
from tazzz_assets.operations.monitoring.host.storage import Storage


def disk_fault(storage: Storage, settings: Settings) -> str | None:
    if storage.disk_days_left is None or storage.disk_days_left >= settings.capacity_warning_days:
        return None
    return f"The disk has {storage.disk_free_mb:,} MB free, which lasts {storage.disk_days_left:,} days."


def cache_fault(storage: Storage, settings: Settings) -> str | None:
    if storage.cache_days_left is None or storage.cache_days_left >= settings.capacity_warning_days:
        return None
    when = f"in {storage.cache_days_left:,} days" if storage.cache_days_left else "now"
    return (
        f"The {storage.hot_data_mb:,} MB that visitors read outgrow {storage.cache_mb:,} MB of cache {when}."
    )


def searches_fault(memory: Memory, settings: Settings) -> str | None:
    wanted = min(settings.wanted_searches, memory.search_cap or settings.wanted_searches)
    if memory.searches_that_fit >= wanted:
        return None
    return f"Memory holds {memory.searches_that_fit} searches of {memory.search_weight_mb} MB, not {wanted}."
