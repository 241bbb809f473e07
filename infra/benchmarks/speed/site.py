"""The scratch home as the parts use it: its database, its caches and its servers."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil
from psycopg.sql import SQL, Identifier

from infra.benchmarks.scratch import Scratch, free_ports, wait_until
from infra.benchmarks.workload import Workload
from resources.db.connections import Connection, connect
from resources.db.queries import load_queries
from resources.files.disk import MB

QUERIES = load_queries(__file__)
PRODUCTION_MEMORY_MB = 7936
BRIEF_SHARE = 0.04
GB = 10**9
# What the embedded server chooses on a machine with that much memory.
_PRODUCTION_SETTINGS_MB = {
    "shared_buffers": PRODUCTION_MEMORY_MB // 5,
    "effective_cache_size": PRODUCTION_MEMORY_MB // 2,
    "maintenance_work_mem": PRODUCTION_MEMORY_MB // 16,
}


class Server(NamedTuple):
    port: int
    pid: int


@dataclass(frozen=True)
class Site:
    scratch: Scratch
    workload: Workload

    def seconds(self, in_full: float) -> float:
        return in_full * BRIEF_SHARE if self.workload.is_brief else in_full

    def connect(self) -> Connection:
        self.scratch.database.start()
        return connect(self.scratch.database.url)

    def count_cars(self) -> int:
        with self.connect() as conn:
            return int(conn.execute("SELECT count(*) FROM parsed_cars").fetchall()[0][0])

    def database_gb(self) -> float:
        with self.connect() as conn:
            ((size_bytes,),) = conn.execute("SELECT pg_database_size(current_database())").fetchall()
        return round(int(size_bytes) / GB, 3)

    def create_database(self, **settings: str) -> None:
        """With production's memory settings, unless this machine is smaller."""
        if psutil.virtual_memory().total > PRODUCTION_MEMORY_MB * MB:
            settings |= {name: f"{size_mb}MB" for name, size_mb in _PRODUCTION_SETTINGS_MB.items()}
        with self.connect() as conn:
            for name, value in settings.items():
                conn.execute(SQL("ALTER SYSTEM SET {} = {}").format(Identifier(name), value))
        self.scratch.database.stop()
        self.scratch.command("db", "migrate")

    def vacuum(self, table: str | None = None) -> None:
        """What autovacuum and the checkpointer would otherwise do in the middle of a measurement."""
        with self.connect() as conn:
            conn.execute(SQL("VACUUM (ANALYZE) {}").format(Identifier(table) if table else SQL("")))
            conn.execute("CHECKPOINT")

    @contextmanager
    def serving(
        self, module: str = "infra.processes.serve_api", settings: Mapping[str, str] | None = None
    ) -> Iterator[Server]:
        (port,) = free_ports(1)
        own = {**(settings or {}), "TAZZZ_API_PORT": str(port)}
        with self.scratch.running("infra.processes.launch", module, settings=own) as pid:
            self.wait_for(server := Server(port, pid))
            yield server

    def wait_for(self, server: Server) -> None:
        wait_until(lambda: self.scratch.get("/ready", server.port), "the API", timeout_seconds=300)

    def warm(self) -> None:
        """Reads the database's files into the system's cache."""
        buffer = bytearray(MB)
        for path in self._files():
            with suppress(FileNotFoundError), path.open("rb", buffering=0) as file:
                while file.readinto(buffer):
                    pass

    def chill(self) -> bool:
        """Restarts Postgres. True if the system could also be told to drop its files from the cache."""
        can_evict = hasattr(os, "posix_fadvise")
        with self.scratch.database.held_down():
            for path in self._files() if can_evict else ():
                with path.open("rb") as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        self.scratch.database.start()
        return can_evict

    def blocks(self) -> tuple[int, int]:
        """Of tables and indexes so far: read into Postgres's cache, and found there."""
        with self.connect() as conn:
            conn.execute(QUERIES["end_sessions"])
            ((read, hit),) = conn.execute(QUERIES["blocks"]).fetchall()
        return read, hit

    def _files(self) -> list[Path]:
        return sorted((self.scratch.database.data / "base").glob("*/[0-9]*"))


def copied_columns(conn: Connection, table: str) -> list[str]:
    """Those that an INSERT may name."""
    return [name for (name,) in conn.execute(QUERIES["copied_columns"], {"table": table})]
