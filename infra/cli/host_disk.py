"""`tazzz host disk`. It measures, and changes no data."""

import shutil
from pathlib import Path
from typing import Annotated

import msgspec
import psycopg
from cyclopts import Parameter, validators

from infra.cli.common import JsonFlag, Switch, print_json, print_line, progress_line
from infra.cli.host_capacity import capacity
from infra.cli.host_plans import USUAL_COSTS, plans
from infra.host.disk import DiskSpeed, measure_disk
from resources.capacity import measure_capacity
from resources.db.connections import connect, database_url
from resources.errors import OperatorError
from resources.files.disk import MB
from resources.files.home import private_folder
from resources.settings import Settings, load_settings
from tazzz_assets.cards.store.disk import database_volume
from tazzz_assets.operations.monitoring.capacity import NewDisk, measure_storage, size_new_disk

__all__ = ["USUAL_COSTS", "Flag", "capacity", "disk", "plans"]

Flag = Switch  # Its earlier name.


def _between(low: float, high: float) -> Parameter:
    return Parameter(validator=validators.Number(gte=low, lte=high))


def disk(
    path: Path | None = None,
    *,
    size_mb: Annotated[int, _between(1, 1_000_000)] = 512,
    seconds: Annotated[float, _between(0.01, 600)] = 5,
    months: Annotated[int, _between(0, 240)] = 24,
    strict: Switch = False,
    json: JsonFlag = False,
) -> int:
    """Measure a disk past the page cache, and size a new one.

    Args:
        path: A folder on the disk. By default the database's, or the home.
        size_mb: The size of the test file.
        seconds: How long to read at random.
        months: The growth that the new disk must hold.
        strict: Exit with 1 unless the disk is shown to meet 0.3 ms.
    """
    settings = load_settings()
    folder = path or settings.database_volume or private_folder(settings.home)
    with progress_line() as show:
        speed = measure_disk(folder, size_mb, seconds, settings.min_free_disk_mb, show)
        show("Sizing")
        new_disk, basis = _size(settings, folder, months)
    if json:
        print_json(
            msgspec.structs.asdict(speed)
            | {"verdict": _judge(speed), "new_disk": new_disk, "sizing_basis": basis}
        )
    else:
        print_line(
            f"random read  {speed.random_read_ms} ms (p99 {speed.random_read_p99_ms}), {speed.iops:,} IOPS"
        )
        print_line(f"sequential   {speed.sequential_mb_per_s:,.0f} MB/s")
        print_line(_judge(speed))
        print_line(
            f"A new disk: {new_disk.recommended_gb:,} GB. Used {new_disk.used_gb} + projections "
            f"{new_disk.projections_gb} + growth in {months} months {new_disk.growth_gb or 0} + margin "
            f"{new_disk.margin_gb} GB, and at least 120 ({basis})."
        )
    return int(strict and not speed.meets_target)


def _judge(speed: DiskSpeed) -> str:
    if speed.meets_target is None:
        return "Not judged: these reads were not shown to reach a device, so the figures may be memory's."
    method = (
        "" if speed.is_direct else " This filesystem has no O_DIRECT; the cache was dropped after each read."
    )
    return (
        f"The disk {'meets' if speed.meets_target else 'misses'} the target of {speed.target_ms} ms.{method}"
    )


def _size(settings: Settings, folder: Path, months: int) -> tuple[NewDisk, str]:
    """A new server has no database yet, and measuring its disk must not make one."""
    basis = "there is no database here"
    if settings.database_url or database_volume(settings):
        try:
            with connect(database_url(settings)) as conn:
                storage = measure_storage(conn, settings, measure_capacity(settings))
        except (OperatorError, psycopg.errors.UndefinedTable) as error:
            basis = f"without the database: {str(error).splitlines()[0].rstrip('.')}"
        else:
            used_mb, growth = storage.disk_used_mb or storage.database_mb, storage.disk_growth_mb_per_day
            return size_new_disk(used_mb, storage.missing_cards_mb, growth, months), storage.growth_basis
    return size_new_disk(shutil.disk_usage(folder).used // MB, 0, None, months), basis
