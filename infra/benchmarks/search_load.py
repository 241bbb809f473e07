"""The memory and the connections that the product holds during a burst of searches."""

from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from infra.benchmarks.memory import pss_mb
from infra.benchmarks.scratch import Scratch
from infra.benchmarks.traffic import repeating
from infra.benchmarks.workload import Figures
from resources.capacity import measure_capacity
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings

QUERIES = load_queries(__file__)
# Reading a process's PSS walks its page tables, which takes the product's CPU.
MEMORY_SAMPLES_PER_SECOND = 1
CONNECTION_SAMPLES_PER_SECOND = 10


class Load:
    """Made while the product rests. `conn` is its own, and is not counted."""

    def __init__(self, scratch: Scratch, up_pid: int, conn: Connection, settings: Settings) -> None:
        self._up = psutil.Process(up_pid)
        self._postgres = psutil.Process(
            int((scratch.database.data / "postmaster.pid").read_text().split()[0])
        )
        self._conn, self._settings = conn, settings
        self._guard = measure_capacity(settings)
        self._samples_mb: list[tuple[int, int, int]] = []  # The product, Postgres, and what is available.
        self._connections: list[int] = []
        self._sample_memory()

    @contextmanager
    def watched(self) -> Iterator[None]:
        with (
            repeating(self._sample_memory, MEMORY_SAMPLES_PER_SECOND),
            repeating(self._sample_connections, CONNECTION_SAMPLES_PER_SECOND),
        ):
            yield
        self._sample_memory()
        self._sample_connections()

    def figures(self, most_running: int) -> Figures:
        product_mb, postgres_mb, available_mb = zip(*self._samples_mb, strict=True)
        growth_mb = max(product_mb) - product_mb[0]
        others = [each for each in psutil.Process().children() if "infra.standins" in each.cmdline()]
        return {
            "idle_memory_mb": product_mb[0],
            "peak_memory_mb": max(product_mb),
            "peak_postgres_mb": max(postgres_mb),
            "stand_ins_mb": pss_mb(others),
            "weight_mb": round(growth_mb / max(most_running, 1)),
            "guard_room_mb": self._guard.room_mb(),
            "least_available_mb": min(available_mb),
            "is_within_guard": growth_mb <= self._guard.room_mb()
            and min(available_mb) >= self._guard.min_available_mb,
            "peak_connections": max(self._connections),
        }

    def _sample_memory(self) -> None:
        postgres = {self._postgres, *self._postgres.children()}
        product = {self._up, *self._up.children(recursive=True)} - postgres
        available_mb = measure_capacity(self._settings).available_mb
        self._samples_mb.append((pss_mb(product), pss_mb(postgres), available_mb))

    def _sample_connections(self) -> None:
        self._connections += self._conn.execute(QUERIES["connections"]).fetchall()[0]
