"""A throwaway home with its own embedded database and ports."""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from resources.embedded import EmbeddedPostgres
from resources.errors import OperatorError
from resources.settings import Settings

LOOPBACK = "127.0.0.1"
POLL_SECONDS = 0.02


def wait_until(
    probe: Callable[[], object], what: str, timeout_seconds: float = 300, poll_seconds: float = POLL_SECONDS
) -> float:
    """Returns the seconds that it took."""
    started = time.monotonic()
    while not probe():
        if time.monotonic() - started > timeout_seconds:
            raise OperatorError(f"The benchmark waited {timeout_seconds:g} s for {what} in vain.")
        time.sleep(poll_seconds)
    return time.monotonic() - started


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        listeners = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in listeners]


class Scratch:
    def __init__(self, folder: Path, conda_channel: str) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.database = EmbeddedPostgres(self.home, channel=conda_channel)
        self.log = folder / "stderr.log"
        self.api_port, ui_port = free_ports(2)
        # None of the operator's settings may leak in, least of all their database.
        own = Settings.variable_names()
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if name.upper() not in own and not name.upper().startswith("TAZZZ_")
        } | {
            "TAZZZ_HOME": str(self.home),
            "TAZZZ_API_PORT": str(self.api_port),
            "TAZZZ_UI_PORT": str(ui_port),
            "TAZZZ_CONDA_CHANNEL": conda_channel,
            "TAZZZ_RATES_URL": "off",
            # Else a dump would start in whichever measurement meets the hour.
            "TAZZZ_BACKUP_SCHEDULE": "off",
        }

    def command(self, *arguments: object, settings: Mapping[str, str] | None = None) -> dict[str, Any]:
        """Runs `tazzz ARGUMENTS --json` and returns its document."""
        with self._python(
            "infra", *arguments, "--json", stdout=subprocess.PIPE, settings=settings
        ) as process:
            document: dict[str, Any] = json.loads(process.communicate()[0] or '{"error": "it crashed"}')
        if "error" in document:
            raise OperatorError(f"`tazzz {arguments[0]}` failed in the benchmark: {document['error']}")
        return document

    def run(self, *arguments: object) -> None:
        """Runs `tazzz ARGUMENTS` for its time alone."""
        with self._python("infra", *arguments, stdout=subprocess.DEVNULL) as process:
            if process.wait():
                raise OperatorError(f"`tazzz {arguments[0]}` failed in the benchmark; see {self.log}.")

    @contextmanager
    def running(
        self, module: str, *arguments: object, settings: Mapping[str, str] | None = None
    ) -> Iterator[int]:
        """Yields its process id. `settings` are environment variables."""
        with self._python(module, *arguments, stdout=subprocess.DEVNULL, settings=settings) as process:
            try:
                yield process.pid
            finally:
                process.terminate()

    def connect(self, port: int | None = None) -> http.client.HTTPConnection:
        """The standard library's client, which adds a fraction of what a richer one would to each timing."""
        return http.client.HTTPConnection(LOOPBACK, port or self.api_port, timeout=30)

    def get(self, path: str, port: int | None = None) -> Any:
        """The reply's JSON, or None unless it is a 200."""
        try:
            with closing(self.connect(port)) as client:
                client.request("GET", path)
                reply = client.getresponse()
                return json.loads(reply.read()) if reply.status == http.client.OK else None
        except (OSError, http.client.HTTPException):
            return None

    def _python(
        self, module: str, *arguments: object, stdout: int, settings: Mapping[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", module, *map(str, arguments)],
                env={**self._environment, **(settings or {})},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=log,
            )


@contextmanager
def scratch_home(settings: Settings) -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="tazzz-bench-") as folder:
        scratch = Scratch(Path(folder), settings.conda_channel)
        try:
            yield scratch
        finally:
            scratch.database.stop()
