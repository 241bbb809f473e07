from datetime import UTC, datetime
from threading import Barrier, Event

import pytest

from resources.db.batches import UNTHROTTLED, BatchRunner
from resources.limiter.rates import reserve_permit
from resources.limiter.slots import try_slot
from tazzz_assets.news.collecting import crawl, fetching, parsing, store
from tazzz_assets.news.collecting import crawl as crawl_module
from tazzz_assets.news.collecting.sources import remove_source, reset_sources
from tazzz_assets.news.collecting.store import prune_posts
from tests.fixtures.news import Newsroom, channel, rss
from tests.fixtures.servers import Answer

MONDAY, TUESDAY = "Mon, 01 Jun 2020 10:00:00 GMT", "Tue, 02 Jun 2020 10:00:00 GMT"


@pytest.fixture
def room(db, database_url):
    return Newsroom(db, database_url)


@pytest.fixture
def feed(room, server):
    room.add(f"{server.url}/feed")
    return server


def outcomes(result):
    return {each.slug: each.outcome for each in result.sources}


def test_a_second_crawl_of_every_sample_adds_nothing(room, server, shared_data):
    folder = shared_data / "news/feeds"
    server.answer = lambda request: Answer((folder / request.path[1:]).read_bytes())
    for file in folder.iterdir():
        room.add(f"{server.url}/{file.name}")
    first, second = room.crawl(), room.crawl()
    assert (first.new, first.fetched, second.new, second.fetched) == (407, 14, 0, 14)
    assert room.source("heise").name == "heise online News"


def test_validators_are_sent_and_outlive_a_304(room, feed):
    headers = {"ETag": 'W/"1"', "Last-Modified": MONDAY}
    feed.answer_in_turn(Answer(rss("b", "a"), headers=headers), Answer(status=304), Answer(rss("c", "b")))
    assert [room.crawl().new for _ in range(4)] == [2, 0, 1, 0]
    sent = [(each.headers["If-None-Match"], each.headers["If-Modified-Since"]) for each in feed.received]
    assert sent == [(None, None), ('W/"1"', MONDAY), ('W/"1"', MONDAY), (None, None)]
    assert room.titles() == ["a", "b", "c"]


def test_a_last_modified_in_the_future_does_not_freeze_a_feed(room, feed):
    titles, headers = ["a"], {"Last-Modified": "Fri, 01 Jan 2938 00:00:00 GMT"}
    feed.answer = lambda request: (
        Answer(status=304) if request.headers["If-Modified-Since"] else Answer(rss(*titles), headers=headers)
    )
    assert room.crawl().new == 1
    titles.append("b")
    assert (room.crawl().new, room.titles()) == (1, ["a", "b"])


def test_a_feed_that_answers_304_for_ever_is_read_whole_when_forced_and_once_a_day(room, feed):
    titles, headers = ["a"], {"ETag": '"1"', "Last-Modified": MONDAY}
    feed.answer = lambda request: (
        Answer(status=304)
        if request.headers["If-None-Match"] or request.headers["If-Modified-Since"]
        else Answer(rss(*titles), headers=headers)
    )
    room.crawl()
    titles.append("b")
    assert (room.crawl().new, room.crawl(force=True).new) == (0, 1)
    titles.append("c")
    room.conn.execute("UPDATE sources SET validators_saved_at = now() - interval '25 hours'")
    assert (room.crawl().new, room.source("feed").etag) == (1, '"1"')


def test_validators_and_posts_are_stored_together_or_not_at_all(room, feed, monkeypatch):
    feed.answer_in_turn(
        Answer(status=301, headers={"Location": "/b"}), Answer(rss("a"), headers={"ETag": "1"})
    )
    monkeypatch.setattr(store, "save_address", lambda *_: 1 / 0)
    assert room.crawl().failed == 1
    assert (room.titles(), room.source("feed").etag) == ([], None)


def item(title, text="", **more):
    return {"title": title, "description": text, **more}


@pytest.mark.parametrize(
    ("versions", "new_counts"),
    [
        ([[item("a", "x", guid="1", link="/1")], [item("a b", "x y", guid="1", link="/1")]], [1, 0]),
        ([[item("a", "x", guid="1", link="/a")], [item("b", "x", guid="1", link="/b")]], [1, 0]),
        ([[item("a", f"{n} views", guid="1", link=f"/?t={n}", pubDate=MONDAY)] for n in (1, 2)], [1, 0]),
        ([[item("a", link="/1")], [item("a b", link="/1")]], [1, 0]),
        ([[item("a"), item("a")], [item("b"), item("a")]], [1, 1]),
        ([[item("a", guid="1", link="/a")], [item("b", guid="1", link="/b")]], [1, 1]),
        ([[item("a", link="/", pubDate=MONDAY)], [item("b", link="/", pubDate=TUESDAY)]], [1, 1]),
        (
            [[item(each, guid="1", link="/") for each in titles] for titles in ("a", "ba", "cb", "c")],
            [1, 1, 1, 0],
        ),
        (
            [[item(each, guid="1", link=f"/{each.lower()}") for each in titles] for titles in ("ba", "cBA")],
            [2, 1],
        ),
        (
            [[item(f"{each} wins", f"{each} is first", guid="1", link="/")] for each in "abcde"]
            + [[item("e wins", "e is first again", guid="1", link="/", pubDate=MONDAY)]],
            [1, 1, 1, 1, 1, 0],
        ),
    ],
    ids=[
        "edited",
        "relinked",
        "link and text vary",
        "no guid",
        "words only",
        "guid reused",
        "link reused",
        "twins",
        "twins edited",
        "guid and link reused, then the last post edited",
    ],
)
@pytest.mark.parametrize("is_pruned", [False, True])
def test_an_edit_is_no_new_post_and_a_repeated_guid_loses_none(room, feed, versions, new_counts, is_pruned):
    feed.answer_in_turn(*(Answer(rss(*items)) for items in versions))
    for count in [*new_counts, 0]:
        assert room.crawl().new == count
        if is_pruned:
            assert prune_posts(BatchRunner(room.conn, UNTHROTTLED), datetime.now(UTC)) == count


@pytest.mark.parametrize(("status", "path"), [(301, "/new"), (308, "/new"), (302, "/feed")])
def test_only_a_permanent_redirect_is_remembered(room, feed, status, path):
    feed.answer_in_turn(Answer(status=status, headers={"Location": "/new"}), Answer(rss("a")))
    assert room.crawl().new == 1
    assert room.source("feed").url == feed.url + path
    assert room.add(f"{feed.url}/feed") == ("feed", False)


def test_a_redirect_to_a_page_that_is_no_feed_is_not_remembered(room, feed):
    feed.answer_in_turn(Answer(status=301, headers={"Location": "/parked"}), Answer(b"<html>For sale"))
    assert room.crawl().failed == 1
    assert room.source("feed").url == f"{feed.url}/feed"


def test_only_a_local_source_may_redirect_to_a_private_address(room, feed, other_server, monkeypatch):
    feed.answer_in_turn(Answer(status=302, headers={"Location": other_server.url}))
    other_server.answer_in_turn(Answer(rss("a")))
    assert [fetching.is_local(each) for each in ("127.0.0.1", "localhost", "site.invalid")] == [
        True,
        True,
        False,
    ]
    assert room.crawl().new == 1
    monkeypatch.setattr(fetching, "is_local", lambda _: False)
    assert "not a public address" in room.crawl().sources[0].reason
    assert len(other_server.received) == 1


def test_the_host_that_a_public_source_moved_to_is_not_trusted(room, feed):
    room.conn.execute("UPDATE sources SET first_url = 'http://site.invalid/feed'")
    assert "not a public address" in room.crawl().sources[0].reason
    assert not feed.received


def test_a_failing_source_backs_off_dies_and_can_be_revived(room, feed, monkeypatch):
    monkeypatch.setattr(store, "DEAD_AFTER_FAILURES", 3)
    feed.answer_in_turn(Answer(status=500))
    waits = []
    for _ in range(3):
        assert room.crawl().failed == 1
        source = room.source("feed")
        waits.append((source.status, (source.next_fetch_at - source.last_fetch).total_seconds()))
        assert room.crawl().skipped == 1
        room.conn.execute("UPDATE sources SET next_fetch_at = now()")
    assert waits == [("alive", 60), ("alive", 120), ("dead", 240)]
    assert (source.error_count, len(feed.received)) == (3, 3)
    assert "answered 500" in source.last_error
    assert room.crawl().sources[0].reason == "dead after 3 failures"
    assert reset_sources(room.conn) == 1
    assert (room.crawl().failed, room.source("feed").error_count) == (1, 1)
    feed.answer_in_turn(Answer(rss("a")))
    assert room.crawl(force=True).new == 1
    assert (room.source("feed").last_error, room.source("feed").error_count) == (None, 0)


def test_a_dead_source_is_tried_once_a_day_and_revives_by_itself(room, feed, monkeypatch):
    monkeypatch.setattr(store, "DEAD_AFTER_FAILURES", 1)
    feed.answer_in_turn(Answer(status=500), Answer(rss("a")))
    room.crawl()
    age = "UPDATE sources SET next_fetch_at = now(), last_fetch = now() - make_interval(hours => %s)"
    for hours, status in ((23, "dead"), (25, "alive")):
        room.conn.execute(age, [hours])
        room.crawl()
        assert room.source("feed").status == status


def test_retry_after_binds_one_feed_then_the_host_and_even_a_forced_crawl(room, server, monkeypatch):
    monkeypatch.setattr(crawl, "THREADS", 1)
    monkeypatch.setattr(store, "DEAD_AFTER_FAILURES", 1)
    busy = Answer(status=429, headers={"Retry-After": "900"})
    server.answer = lambda request: busy if "busy" in request.path else Answer(rss("a"))
    room.add(f"{server.url}/busy"), room.add(f"{server.url}/well")
    assert outcomes(room.crawl()) == {"busy": "failed", "well": "fetched"}
    source = room.source("busy")
    assert (source.status, (source.next_fetch_at - source.last_fetch).total_seconds()) == ("alive", 900)
    room.add(f"{server.url}/busy2", priority=1)
    assert outcomes(room.crawl(force=True)) == {"busy2": "failed", "busy": "skipped", "well": "skipped"}
    assert server.paths == ["/busy", "/well", "/busy2"]


def test_a_reply_has_a_size_limit_and_a_time_limit(room, feed, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_REPLY_BYTES", 2**20)
    feed.answer_in_turn(Answer(rss("a" * 2**20)))
    assert "over the limit" in room.crawl().sources[0].reason
    monkeypatch.setattr(fetching, "TIMEOUT_SECONDS", 0.1)
    released = Event()
    feed.answer = lambda _: released.wait() and Answer()
    reason = room.crawl(force=True).sources[0].reason
    released.set()
    assert "in time" in reason


def test_a_reply_is_given_up_if_it_takes_too_long(room, server, monkeypatch):
    monkeypatch.setattr(parsing, "MAX_PROCESSOR_SECONDS", 0.5)
    bodies = {
        "/long": rss("a"),
        "/cut": rss("b")[:-9],
        "/endless": b"<rss>" + b"<a " * 10**6 + b"</rss>",
    }
    server.answer = lambda request: Answer(bodies[request.path])
    for path in bodies:
        room.add(server.url + path)
    assert [each.reason for each in room.crawl().sources] == [
        None,
        "The feed breaks off before its end.",
        "The reply is past a limit: it was not read in 0.5 s of processor time.",
    ]
    assert room.titles() == ["a"]


def test_sources_go_by_priority(room, server, monkeypatch):
    monkeypatch.setattr(crawl, "THREADS", 1)
    for name, priority in (("low", -1), ("high", 5), ("plain", None)):
        room.add(f"{server.url}/{name}", priority=priority)
    room.crawl()
    assert server.paths == ["/high", "/plain", "/low"]


def test_a_slow_host_takes_only_its_share_of_the_threads(room, server, other_server, monkeypatch):
    monkeypatch.setattr(crawl, "THREADS", 3)
    both_in, released, seen_meanwhile = Barrier(3, timeout=30), Event(), []

    def slow(_):
        if not released.is_set():
            both_in.wait()
        released.wait(30)
        return Answer(rss("slow"))

    def quick(_):
        both_in.wait()
        seen_meanwhile.extend(server.paths)
        released.set()
        return Answer(rss("quick"))

    server.answer, other_server.answer = slow, quick
    for number in range(4):
        room.add(f"{server.url}/{number}", priority=1)
    room.add(other_server.url)
    assert room.crawl().fetched == 5
    assert sorted(seen_meanwhile) == ["/0", "/1"]


def test_a_request_holds_one_of_its_hosts_connections_against_other_processes(room, feed, monkeypatch):
    monkeypatch.setattr(fetching, "HOST_CONNECTIONS", 1)
    slots = []
    feed.answer = lambda _: (
        slots.append(try_slot(room.conn, f"requests for news at {feed.host}", 1)) or Answer()
    )
    room.crawl()
    assert slots == [None]


def test_a_request_waits_for_the_rate_limit_that_another_process_used(room, feed, monkeypatch):
    waits = []
    monkeypatch.setattr(fetching, "pause", lambda seconds, _: waits.append(seconds))
    reserve_permit(room.conn, f"news at {feed.host}", per_second=1 / 3600)
    room.crawl()
    assert waits == [pytest.approx(3600, abs=600)]


def test_a_source_is_read_by_one_crawl_at_a_time(room, feed):
    inner = []

    def answer(_):
        feed.answer_in_turn(Answer(rss("a")))
        inner.append(room.crawl())
        return Answer(rss("a"))

    feed.answer = answer
    assert room.crawl().new == 1
    assert inner[0].sources[0].reason == "another crawl is reading it"


def test_a_source_may_be_removed_during_its_crawl(room, feed):
    feed.answer = lambda _: remove_source(room.conn, room.source("feed")) or Answer(rss("a"))
    assert room.crawl().sources[0].reason == "it was removed"


def test_a_channel_is_read_back_to_the_last_post_seen(room, server):
    ids = [1, 2, 3, 4, 5]
    server.answer, room.settings["news_telegram_base_url"] = channel(ids), server.url
    room.add("t.me/name")
    assert [room.crawl().new, room.crawl().new] == [3, 0]
    ids += [6, 9, 10, 14, 15, 16]
    assert room.crawl().new == 6
    assert server.paths == ["/s/name"] * 3 + ["/s/name?before=14"]


def test_neither_the_bound_nor_a_failure_leaves_a_gap_for_good(room, server, monkeypatch):
    monkeypatch.setattr(crawl_module, "MAX_CHANNEL_PAGES", 2)
    ids = []
    server.answer = well = channel(ids)
    room.add(f"{server.url}/s/name")
    assert room.crawl().fetched == 1
    ids += range(1, 20)
    (visit,) = room.crawl().sources
    assert (visit.new, visit.reason) == (6, "older posts follow in the next crawl")
    ids += range(22, 33)
    server.answer = lambda request: Answer(status=502) if "before" in request.path else well(request)
    assert [(each.outcome, each.new) for each in room.crawl().sources] == [("failed", 3)]
    server.answer = well
    for _ in range(8):
        room.crawl(force=True)
    assert sorted(map(int, room.titles())) == ids
    assert room.source("name").telegram_gaps == []


def test_a_redirect_to_the_landing_page_is_a_failure(room, server):
    server.answer_in_turn(Answer(status=302, headers={"Location": "/name"}), Answer(b"<p>View in Telegram"))
    room.add(f"{server.url}/s/name")
    assert room.crawl().failed == 1
    assert "no public preview" in room.source("name").last_error
