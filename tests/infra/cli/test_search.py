import pytest

from resources.settings import Settings
from tazzz_assets.search.fetching.state import enable_platform
from tazzz_assets.search.sessions.store import cancel_session, fail_session
from tazzz_assets.search.upkeep.saved import list_saved, start_due
from tests.fixtures.cars import value
from tests.fixtures.standins import enable_standins, running_standins, standins  # noqa: F401
from tests.sensors.conftest import dagster  # noqa: F401

SETTINGS = Settings(_env_file=None)


def test_a_search_is_saved_listed_replaced_and_removed(tazzz):
    outcome = tazzz("search", "save", "наши BMW", "--platform", "encar", "--make", "BMW", "--every", "90m")
    assert (outcome.status, "It waits until" in outcome.err) == (0, True)
    assert "'наши BMW' --make BMW --platform encar --every 90m\n  due now" in tazzz("search", "list").out
    assert tazzz("search", "save", "наши BMW", "--year-min", 2020).status == 2
    assert tazzz("search", "save", "наши BMW", "--year-min", 2020, "--yes").status == 0
    (search,) = tazzz("search", "list", "--json").json["searches"]
    assert (search["filters"], search["every_minutes"]) == ({"year_min": 2020}, 360)
    assert "off or suspended" in tazzz("search", "run", "наши BMW").err
    assert [tazzz("search", "remove", "наши BMW").status for _ in range(2)] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a", "--every", "6"], "a unit"),
        (["a", "--every", "1m"], "from 5 minutes"),
        (["a", "--platform", "ebay"], "ebay"),
        (["a", "--max-results", "0"], "from 1"),
        (["a\udcff"], "printable"),
    ],
)
def test_a_bad_search_is_refused_with_its_cause(tazzz, arguments, cause):
    outcome = tazzz("search", "save", *arguments)
    assert (outcome.status, cause in outcome.err) == (2, True)


@pytest.mark.slow
def test_due_searches_start_two_at_a_time_behind_visitors_and_only_once(tazzz, db, dagster):  # noqa: F811
    def started():
        with db.transaction():
            return start_due(db, SETTINGS)

    for name, platform in zip("abcd", ["avito", "encar", "encar", "encar"], strict=True):
        tazzz("search", "save", name, "--platform", platform)
    assert started() == []
    enable_platform(db, SETTINGS, "encar")
    assert dagster.tick("saved_searches_are_due").run_requests
    assert dagster.run("start_due_searches").success
    assert [each.name for each in list_saved(db) if each.is_open] == ["b", "c"]
    assert value(db, "SELECT array_agg(DISTINCT origin) FROM search_sessions") == ["background"]
    assert dagster.run("start_saved_search", open_saved_search={"name": "b"}).success
    assert (started(), value(db, "SELECT count(*) FROM search_sessions")) == ([], 2)
    with db.transaction():
        cancel_session(db, 1, "Enough.")
        fail_session(db, 2, "Broken.")
    assert (started(), started()) == (["d"], [])
    db.execute("UPDATE saved_searches SET last_started_at = last_started_at - interval '20 minutes'")
    assert started() == ["c"]


@pytest.mark.slow
def test_without_up_a_run_brings_new_cars_through_a_worker_of_its_own(tazzz, db, standins):  # noqa: F811
    enable_standins(db, SETTINGS, standins, "che168")
    tazzz("search", "save", "all", "--max-results", 3)
    outcome = tazzz("search", "run", "all", "--json")
    assert (outcome.status, outcome.json["platforms"][0]["full_count"]) == (0, 3)
    assert value(db, "SELECT array_agg(status) FROM tazzz_dagster.runs") == ["SUCCESS"]
    assert "the last run: done, 3 cars" in tazzz("search", "list").out
