"""Running the stand-ins: in the foreground, in a thread, or in a child process."""

import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import uvicorn

from infra.demo.standins.addresses import BACKLOG, listen
from infra.demo.standins.app import StandInApp
from infra.demo.standins.client import StandIns
from infra.demo.standins.news import news_sites
from infra.demo.standins.scenario import Stock
from infra.demo.standins.sites import Site
from infra.demo.standins.state import State
from resources.errors import OperatorError

# By prefix: what every server has besides the platforms.
OTHER_SITES: dict[str, Site] = news_sites()


def create_server(state: State) -> uvicorn.Server:
    config = uvicorn.Config(
        StandInApp(state),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="critical",
        access_log=False,
        proxy_headers=False,
        backlog=BACKLOG,
        timeout_keep_alive=120,
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)


@contextmanager
def in_thread(stock: Stock, more_sites: Mapping[str, Site] | None = None) -> Iterator[StandIns]:
    server = create_server(State(stock, {**OTHER_SITES, **(more_sites or {})}))
    with listen(0) as listener, StandIns(listener.getsockname()[1]) as stand_ins:
        thread = threading.Thread(target=server.run, args=([listener],), name="stand-ins", daemon=True)
        thread.start()
        try:
            yield stand_ins
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


@contextmanager
def in_process(latency_seconds: float = 0) -> Iterator[StandIns]:
    """For a benchmark, whose own process must not do the platforms' work."""
    command = [sys.executable, "-P", "-m", "infra.standins", f"--latency={latency_seconds}"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline() if process.stdout else ""
            if not url:
                raise OperatorError(f"The stand-ins did not start: exit status {process.wait()}.")
            with StandIns(int(url.rpartition(":")[2])) as stand_ins:
                yield stand_ins
        finally:
            process.kill()
