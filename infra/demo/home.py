"""What `up --demo` adds: a home of its own, generated cars, and stand-ins in place of the platforms."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from platformdirs import user_data_path

from infra.demo.standins.addresses import listen, url_of
from infra.demo.standins.news_sources import add_demo_sources
from infra.processes.supervisor.children import Program
from infra.processes.supervisor.loop import Extras
from resources.db.connections import Connection
from resources.errors import UsageError
from resources.settings import Settings
from tazzz_assets.search.platforms.state import enable_platform, platform_states, resume_platform

STAND_INS = "stand-ins"
_LATENCY_SECONDS = 0.3  # So that cards are seen to arrive.
_REQUESTS_PER_SECOND = 50


def demo_settings(settings: Settings) -> Settings:
    if "home" in settings.model_fields_set:
        return settings
    if settings.database_url:
        raise UsageError(
            "--demo would add generated cars to the database in TAZZZ_DATABASE_URL; "
            "unset that, or set TAZZZ_HOME too if you mean it."
        )
    return settings.model_copy(update={"home": user_data_path("tazzz-demo")})


@contextmanager
def stand_ins(settings: Settings) -> Iterator[tuple[str, Extras]]:
    """Their address, and how to run them.

    `up` holds their socket, so nobody takes the port, and requests wait while the stand-ins start or restart.
    """
    with listen(0) as listener:
        url, descriptor = url_of(listener.getsockname()[1]), listener.fileno()
        arguments = ["-m", "infra.standins", f"--fd={descriptor}", f"--latency={_LATENCY_SECONDS}"]
        program = Program(STAND_INS, arguments, inherited_descriptors=[descriptor])
        # Made-up rates would stay in the home, so the bank has no stand-in.
        environment = {} if "rates_url" in settings.model_fields_set else {"TAZZZ_RATES_URL": "off"}
        yield url, Extras([program], partial(point_at_stand_ins, settings=settings, url=url), environment)


def point_at_stand_ins(conn: Connection, settings: Settings, url: str) -> None:
    """In the database, where it binds every command that is run on this home, with or without `up`."""
    states = platform_states(conn)
    if in_use := [state.platform for state in states if state.is_enabled and not state.is_stand_in]:
        raise UsageError(
            f"--demo would replace {', '.join(in_use)}, which this home searches, by stand-ins; "
            "give the demo another TAZZZ_HOME."
        )
    with conn.transaction():
        for state in states:
            base_url = f"{url}/{state.platform}"
            enable_platform(
                conn, settings, state.platform, base_url=base_url, requests_per_second=_REQUESTS_PER_SECOND
            )
            resume_platform(conn, state.platform)
        add_demo_sources(conn, url)
