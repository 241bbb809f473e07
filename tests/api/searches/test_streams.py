import asyncio
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest

from api.app import create_app
from api.services import services_of
from api.streams import messages, sockets
from api.streams.messages import StreamLimits
from resources.db.connections import connect
from resources.db.pool import ReadPool
from resources.settings import Settings
from tazzz_assets.search.sessions.results import DetailOutcome
from tazzz_assets.search.sessions.watching import CURSORS_BY_IDS
from tests.fixtures.api import serving
from tests.fixtures.cars import value
from tests.fixtures.processes import eventually, free_ports
from tests.fixtures.searches import (
    answer,
    cars,
    following,
    make_overdue,
    outline,
    post,
    settle,
    socket_client,
    start,
)
from tests.fixtures.visitors import ANNA


def in_order(received):
    """The Python client handles each event in a thread of its own."""
    return sorted((each for each in received if each[1]["event_id"]), key=lambda each: each[1]["event_id"])


def test_stored_cards_come_while_it_waits_and_each_later_event_as_it_happens(api, db):
    cars(db, 1)
    api.put("/me/favorites/1", headers=ANNA)
    ahead, _ = post(api, db)
    key, session_id = post(api, db)
    with following(api, key, ANNA | {"Accept-Encoding": "gzip"}) as read:
        story = read(3)
        assert outline(story) == ["card 1 stored", "manifest [1]", "queued 2"]
        assert story[0][1]["card"] == api.get("/cars", headers=ANNA).json()["items"][0]
        api.delete(f"/searches/{ahead}")
        assert outline(read(1)) == ["queued 1"]
        start(db, session_id)
        answer(db, session_id, cars(db, 2, 3))
        assert outline(read(5)[1:4]) == ["manifest [1, 2, 3]", "card 2 basic", "card 3 basic"]
        settle(db, [2])
        assert read(1)[0][1]["card"] == api.get("/cars/2", headers=ANNA).json()
        settle(db, [3], DetailOutcome.GONE)
        assert outline(read()) == ["manifest [1, 2]", "card 3 withdrawn", "platform encar done", "done done"]


def test_a_stream_resumes_anywhere_hides_what_was_unpublished_and_ends_for_good(api, db):
    cars(db, 1, 2)
    key, _ = post(api, db)
    url = f"/searches/{key}/events"
    assert [api.get(url, headers={"Last-Event-ID": each}).status_code for each in ("x", "-1", "99")] == [
        400
    ] * 3
    api.delete(f"/searches/{key}")
    db.execute("UPDATE parsed_cars SET status = 'draft' WHERE id = 2")
    with following(api, key) as read:
        story = read()
    assert (story[1][1]["stage"], story[1][1]["card"]) == ("withdrawn", None)
    for after in range(len(story)):
        with following(api, key, {"Last-Event-ID": str(after)}, last_event_id=1) as read:
            assert read() == story[after:]
    last = api.get(url, params={"last_event_id": len(story) - 1})
    assert last.text.startswith(f"id: {len(story)}\nevent: done\n")
    assert last.headers["x-accel-buffering"] == "no"
    assert not {"content-encoding", "etag"} & set(last.headers)
    assert api.get(url, headers={"Last-Event-ID": str(len(story))}).status_code == 204


def test_an_idle_stream_has_heartbeats_and_ends_at_the_deadline_without_a_worker(api, db, monkeypatch):
    monkeypatch.setattr(messages, "HEARTBEAT_SECONDS", 0.1)
    key, _ = post(api, db)
    with api.stream("GET", f"/searches/{key}/events") as reply:
        lines = reply.iter_lines()
        assert ":" in lines
        make_overdue(db)
        assert "waited too long" in list(lines)[-2]


def test_many_streams_share_one_poll_up_to_a_limit_and_outlive_the_database(
    database_url, postgres_url, db, monkeypatch
):
    fetch, seen = ReadPool.fetch, []

    async def witnessed(pool, statement, parameters, **options):
        seen.append(len(parameters["ids"]) if statement is CURSORS_BY_IDS else None)
        return await fetch(pool, statement, parameters, **options)

    monkeypatch.setattr(ReadPool, "fetch", witnessed)
    with serving(database_url, searches_per_client=0, search_max_streams=50) as api, ExitStack() as stack:
        keys = [post(api, db)[0] for _ in range(50)]
        streams = [stack.enter_context(following(api, key)) for key in keys]
        assert [read(2)[1][1]["place"] for read in streams] == list(range(1, 51))
        assert api.get(f"/searches/{keys[0]}/events").status_code == 503
        eventually(lambda: seen[-5:] == [50] * 5)
        assert value(db, "SELECT numbackends FROM pg_stat_database WHERE datname = current_database()") < 15

        name = urlsplit(database_url).path[1:]
        with connect(postgres_url) as admin:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s AND pid <> %s"
            admin.execute(cut, [name, db.info.backend_pid])
            eventually(lambda: api.get("/cars").status_code == 503)
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        make_overdue(db)
        assert {outline(read())[-1] for read in streams} == {"done failed"}
        eventually(lambda: not api.services.watcher.open_streams)


def test_a_client_that_leaves_gives_its_slot_back(api, db):
    key, _ = post(api, db)
    with following(api, key) as read, socket_client(api) as (client, _):
        read(1)
        for _ in range(2):
            client.call("subscribe", {"id": key})
        assert api.services.watcher.open_streams == 2
    eventually(lambda: not api.services.watcher.open_streams)


def test_a_client_that_stalls_loses_its_slot(monkeypatch):
    monkeypatch.setattr(messages, "STALL_SECONDS", 0.01)
    app = create_app(Settings(_env_file=None), "")
    watcher, scope = services_of(app).watcher, {"litestar_app": app}

    async def reply(scope, receive, send):
        assert watcher.open_streams == 1
        await send({})

    asyncio.run(
        asyncio.wait_for(StreamLimits().handle(scope, None, lambda _: asyncio.Event().wait(), reply), 60)
    )
    assert watcher.open_streams == 0


@pytest.mark.parametrize("transport", ["websocket", "polling"])
def test_socket_io_sends_the_same_events_and_resumes(api, db, transport):
    cars(db, *range(30))
    api.put("/me/favorites/1", headers=ANNA)
    key, session_id = post(api, db)
    with socket_client(api, transport, headers=ANNA) as (client, received):
        assert client.call("subscribe", {"id": key}) == {"ok": True}
        eventually(lambda: "queued" in dict(received))
        start(db, session_id)
        settle(db, answer(db, session_id, cars(db, "a", "b")).car_ids)
        with following(api, key, ANNA) as read:
            story = read()
        eventually(lambda: len(in_order(received)) == len(story))
        assert in_order(received) == story

        received.clear()
        client.emit("subscribe", {"id": key, "last_event_id": len(story) - 2})
        eventually(lambda: len(received) == 2)
        assert in_order(received) == story[-2:]


def test_socket_io_names_what_is_wrong_and_admits_only_known_origins(database_url, db):
    with serving(database_url, cors_origins="https://site.example") as api:
        key, _ = post(api, db)
        with socket_client(api) as (client, received):
            wrong = [
                None,
                "x",
                {"id": 1},
                {"id": "x"},
                {"id": key, "token": "x"},
                {"id": key, "last_event_id": -1},
            ]
            assert [client.call("subscribe", each)["status"] for each in wrong] == [
                400,
                400,
                400,
                404,
                401,
                400,
            ]
            eventually(lambda: [kind for kind, _ in received] == ["problem"] * len(wrong))
        known, foreign = (
            api.get("/socket.io/?EIO=4&transport=polling", headers={"Origin": f"https://{host}.example"})
            for host in ("site", "other")
        )
        assert known.headers.get_list("access-control-allow-origin") == ["https://site.example"]
        assert (known.status_code, foreign.status_code) == (200, 400)


def test_a_socket_io_client_that_stops_reading_is_dropped_and_not_queued_for(api, db, monkeypatch):
    monkeypatch.setattr(sockets, "STALL_SECONDS", 0.1)
    cars(db, *range(30))
    key, _ = post(api, db)
    url = "/socket.io/?EIO=4&transport=polling"
    url += "&sid=" + api.get(url).text.split('"')[3]
    for packet in ("40", f'42["subscribe",{{"id":"{key}"}}]'):
        api.post(url, content=packet)
    eventually(lambda: not api.services.watcher.open_streams)
    assert api.get(url).status_code == 400


@pytest.mark.slow
def test_the_real_server_ignores_a_forged_address_and_stops_with_streams_open(database_url, db, tmp_path):
    (port,) = free_ports(1)
    given = {"HOME": tmp_path, "DATABASE_URL": database_url, "API_PORT": port, "SEARCHES_PER_CLIENT": 1}
    environment = os.environ | {f"TAZZZ_{name}": str(setting) for name, setting in given.items()}
    server = subprocess.Popen(
        [sys.executable, "-m", "infra.processes.serve_api"], env=environment, stderr=subprocess.PIPE
    )

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(is_listening)
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30) as api:
            key, _ = post(api, db)
            assert api.post("/searches", json={}, headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 429
            with following(api, key) as read, socket_client(api, "polling"), socket_client(api):
                read(2)
                server.terminate()
                assert read() == []
                assert b"ERROR" not in server.communicate(timeout=60)[1]
    finally:
        server.kill()
        server.communicate()
