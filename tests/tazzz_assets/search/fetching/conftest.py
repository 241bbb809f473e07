from contextlib import ExitStack

import pytest

from resources.db.connections import connect
from resources.settings import Settings
from tazzz_assets.platforms.adapter import PlatformRequest
from tazzz_assets.search.fetching.gateway import Gateway, PageGateway
from tazzz_assets.search.fetching.state import enable_platform
from tests.fixtures.servers import Answer


class Encar(Gateway):
    def get(self, path="/a", **options):
        return self.send("encar", PlatformRequest("api", path), lambda reply: reply.body, **options)


class EncarPages(Encar, PageGateway):
    pass


@pytest.fixture
def open_gateway(db, database_url, server, quick_retries, monkeypatch):
    """With Encar enabled at `server`. Each gateway stands for a process."""
    monkeypatch.setattr("tazzz_assets.search.fetching.gateway.STATE_SECONDS", 0)
    monkeypatch.setenv("TAZZZ_ENCAR_BASE_URL", f"{server.url}/encar/")
    monkeypatch.setenv("TAZZZ_PLATFORM_REQUESTS_PER_SECOND", "5000")
    enable_platform(db, Settings(_env_file=None), "encar")
    server.answer_in_turn(Answer(b"fine"))
    with ExitStack() as opened:

        def open_one(*, is_for_pages=False, **given):
            settings = Settings(_env_file=None, **given)
            if is_for_pages:
                return opened.enter_context(EncarPages(database_url, settings, lambda: connect(database_url)))
            return opened.enter_context(Encar(database_url, settings))

        yield open_one


@pytest.fixture
def gateway(open_gateway):
    return open_gateway()
