from concurrent.futures import ThreadPoolExecutor

import pytest

from resources.capacity import Capacity
from resources.errors import UsageError
from resources.settings import Settings, load_settings
from tazzz_assets.search.sessions.model import Origin
from tazzz_assets.search.sessions.store import cancel_session, read_session
from tazzz_assets.search.work.admission import admit_searches
from tests.fixtures.cars import value
from tests.fixtures.processes import eventually
from tests.fixtures.searches import queue

WEIGHTS = [
    {"platform": code, "search_weight_mb": mb}
    for code, mb in (("avito", 80), ("encar", 120), ("dongchedi", 250))
]


def admit(conn, budget_mb=8000, available_mb=8000, **given):
    capacity = Capacity(total_mb=budget_mb, available_mb=available_mb, reserve_mb=0, min_available_mb=0)
    with conn.transaction():
        return admit_searches(conn, Settings(_env_file=None, platform_access=WEIGHTS, **given), capacity)


def test_searches_start_in_order_while_their_weight_fits_and_the_rest_see_their_place(db):
    first, heavy, light = (queue(db, platform).id for platform in ("encar", "dongchedi", "avito"))
    assert admit(db, budget_mb=330) == [first]  # The light one would fit, but it came last.
    assert [read_session(db, each).queue_place for each in (heavy, light)] == [1, 2]
    with db.transaction():
        cancel_session(db, first)
    assert admit(db, budget_mb=330) == [heavy, light]


def test_the_live_guard_counts_searches_that_have_not_yet_taken_their_memory(db):
    ids = [queue(db).id for _ in range(4)]
    assert admit(db, available_mb=100) == []
    assert admit(db, available_mb=250) == ids[:2]
    assert admit(db, available_mb=250) == []
    db.execute("UPDATE search_sessions SET started_at = started_at - interval '1 minute'")
    assert admit(db, available_mb=250) == ids[2:]


def test_the_cap_holds_when_two_workers_admit_at_once(db, other_db):
    background = queue(db, origin=Origin.BACKGROUND).id
    with ThreadPoolExecutor(1) as thread:
        with db.transaction():
            assert admit(db, max_concurrent_searches=1) == [background]
            queue(other_db)  # It goes first in the queue, so the two workers would lock different rows.
            second = thread.submit(admit, other_db, max_concurrent_searches=1)
            eventually(lambda: second.done() or value(db, "SELECT count(*) FROM pg_locks WHERE NOT granted"))
        assert second.result() == []


def test_legacy_searches_wait_for_a_slot_and_hold_back_only_background_work(db):
    legacy = [queue(db, mode="legacy").id for _ in range(6)]
    background = queue(db, origin=Origin.BACKGROUND).id
    fanout = queue(db, "che168").id
    assert admit(db) == [*legacy[:5], fanout]
    with db.transaction():
        cancel_session(db, legacy[0])
    assert admit(db) == [legacy[5], background]


def test_a_platform_has_its_own_mode_and_a_wrong_one_is_named(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DETAIL_DISPATCH_MODE", "Legacy ")
    monkeypatch.setenv("DETAIL_DISPATCH_MODE_CHE168", "fanout")
    monkeypatch.setenv("GLOBAL_DETAIL_POOL", "off")
    settings = load_settings()
    assert [settings.dispatch_mode(code) for code in ("che168", "encar")] == ["fanout", "legacy"]
    assert not settings.global_detail_pool
    monkeypatch.setenv("DETAIL_DISPATCH_MODE_AVITO", "fast")
    with pytest.raises(UsageError, match="DETAIL_DISPATCH_MODE_AVITO"):
        load_settings()
