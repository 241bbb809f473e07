"""The most connections that `tazzz up` and a few commands hold at once."""

from importlib.resources import files

import yaml

from resources.settings import Settings
from resources.write_pool import WRITE_CONNECTIONS

# Dagster's UI has three pools of one connection, each of which overflows by 20 unless told otherwise.
UI_POOL_OVERFLOW = 4
UI_POOLS = 3
# Its own, and for moments its lease's and one of Dagster's storage.
RUN_CONNECTIONS = 3


def connection_budget(settings: Settings) -> dict[str, int]:
    instance = yaml.safe_load(files("infra").joinpath("dagster.yaml").read_text(encoding="utf-8"))
    return {
        "API": settings.api_workers * (settings.api_connections + WRITE_CONNECTIONS),
        "runs": instance["concurrency"]["runs"]["max_concurrent_runs"] * RUN_CONNECTIONS,
        "Dagster's UI": (2 if settings.read_only_ui_port else 1) * UI_POOLS * (1 + UI_POOL_OVERFLOW),
        # Seven daemons in a thread each, and the thread that watches them.
        "Dagster's daemon": 8,
        # A sensor, a schedule and a tick tried from the UI, each with ours and one of Dagster's storage.
        "the code server": 6,
        "the monitor": 1,
        "commands": 4,
    }
