"""A platform's pages, as a run's op fetches and saves them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

import pytest

from infra.database import MIGRATIONS
from resources.settings import Settings
from tazzz_assets.search.sessions.store import read_session
from tazzz_assets.search.work import paging
from tazzz_assets.search.work.paging import page_through
from tazzz_assets.search.work.runs import SearchRun
from tests.fixtures.cars import value
from tests.fixtures.processes import eventually
from tests.fixtures.searches import running
from tests.fixtures.standins import enable_standins

pytestmark = pytest.mark.slow
SETTINGS = Settings(_env_file=None)
RESULTS = "SELECT array_agg(source_id ORDER BY position) FROM search_results JOIN parsed_cars ON id = car_id"


@pytest.fixture
def new_run(db, database_url, standins):
    """Each call gives another run of one search, of three pages of Che168."""
    standins.stock("che168", count=45, seed=2)
    enable_standins(db, SETTINGS, standins, "che168")
    session = read_session(db, running(db, "che168"))
    with ExitStack() as runs:
        yield lambda: runs.enter_context(SearchRun(database_url, SETTINGS, Lock(), session))


def page_until_the_second_hangs(run, standins, thread):
    standins.behave("che168", fault="hang", fault_on="search", fault_after=1)
    result = thread.submit(page_through, run, "che168")
    eventually(lambda: len(standins.requests("che168", "search")) == 2)
    return result


def test_a_run_that_was_replaced_doubles_and_skips_nothing(new_run, standins, db):
    with ThreadPoolExecutor(2) as threads:
        first = page_until_the_second_hangs(new_run(), standins, threads)
        second = threads.submit(page_through, new_run(), "che168")
        eventually(lambda: standins.traffic("che168").in_flight == 2)
        standins.behave("che168")
    assert first.result()["created"] + second.result()["created"] == 45
    assert value(db, RESULTS) == standins.advert_ids("che168")


def test_a_search_that_was_open_at_the_upgrade_goes_on_from_its_page_task(new_run, standins, db):
    with ThreadPoolExecutor(1) as thread:
        page_until_the_second_hangs(run := new_run(), standins, thread)
        run.ended.set()
    earlier = Path(MIGRATIONS, "0019_search_work.sql").read_text()
    db.execute(earlier[earlier.index("CREATE TABLE search_page_tasks") :].partition(";")[0])
    db.execute(
        "INSERT INTO search_page_tasks (session_id, platform, priority, pages_done, line)"
        " SELECT session_id, platform, 0, 1, page_cursor FROM search_platforms"
    )
    db.execute("ALTER TABLE search_platforms DROP COLUMN page_cursor; DROP TABLE proxy_slots")
    db.execute(Path(MIGRATIONS, "0040_paging_in_runs.sql").read_text())
    standins.behave("che168")
    assert page_through(new_run(), "che168")["created"] == 25
    assert (value(db, RESULTS), len(standins.requests("che168", "search"))) == (
        standins.advert_ids("che168"),
        4,
    )


def test_a_page_that_cannot_be_saved_fails_its_platform(new_run, db, monkeypatch):
    monkeypatch.setattr(paging, "save_listings", lambda conn, _: conn.execute("SELECT 1 / 0"))
    page_through(run := new_run(), "che168")
    assert run.read().progress["che168"].reason == "The platform's answer could not be saved."
    assert value(db, "SELECT status FROM search_sessions") == "failed"
