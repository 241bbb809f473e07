import re
from concurrent.futures import ThreadPoolExecutor

from api.middleware import IsalGzip
from tests.fixtures.api import serving
from tests.fixtures.cars import listing, save, save_many
from tests.fixtures.processes import eventually
from tests.fixtures.visitors import bearer


def test_an_etag_spares_the_body_until_a_card_or_an_overlay_changes(db, api):
    save(db, listing())
    ann = bearer("ann")
    changes = [
        lambda: api.put("/me/favorites/1", headers=ann),
        lambda: db.execute("UPDATE parsed_cars SET last_seen_at = now() - interval '5 days'"),
        lambda: db.execute("UPDATE parsed_cars SET mileage_km = 1"),
    ]
    for change in changes:
        known = {
            path: ann | {"If-None-Match": api.get(path, headers=ann).headers["etag"]}
            for path in ("/cars", "/cars/1")
        }
        for path, headers in known.items():
            reply = api.get(path, headers=headers)
            assert (reply.status_code, reply.content, reply.headers["etag"]) == (
                304,
                b"",
                headers["If-None-Match"],
            )
        change()
        assert [api.get(path, headers=headers).status_code for path, headers in known.items()] == [200, 200]


def test_no_shared_cache_may_keep_a_reply(db, api):
    save(db, listing())
    for path in ("/cars", "/cars/1", "/me/favorites"):
        headers = api.get(path, headers=bearer("ann")).headers
        assert ("private" in headers["cache-control"], "Authorization" in headers["vary"]) == (True, True)


def test_a_page_is_compressed_for_whoever_asks(db, api):
    save_many(db, 10)
    packed, plain = (api.get("/cars", headers={"Accept-Encoding": name}) for name in ("gzip", "identity"))
    assert (packed.headers["content-encoding"], "content-encoding" in plain.headers) == ("gzip", False)
    assert (packed.content, packed.headers["etag"]) == (plain.content, plain.headers["etag"])
    assert packed.num_bytes_downloaded < plain.num_bytes_downloaded / 3


def test_replies_are_compressed_by_isal_and_not_by_litestars_fallback(db, api, monkeypatch):
    save(db, listing())
    write, written = IsalGzip.write, []
    monkeypatch.setattr(IsalGzip, "write", lambda self, body: (written.append(body), write(self, body)))
    assert [api.get("/cars/1").content] == written


def test_cors_admits_only_the_origins_that_are_set(database_url, api):
    def allowed(client, origin):
        asking = {
            "Origin": origin,
            "Access-Control-Request-Method": "PUT",
            "Access-Control-Request-Headers": "authorization",
        }
        return client.options("/me/favorites/1", headers=asking).headers.get("access-control-allow-origin")

    assert allowed(api, "https://shop.example") is None
    with serving(database_url, cors_origins="https://shop.example, https://m.shop.example") as client:
        assert allowed(client, "https://m.shop.example") == "https://m.shop.example"
        assert allowed(client, "https://other.example") is None


def test_a_file_sent_in_pieces_is_gzipped_once(api):
    script = re.search(r'src="(/[^"]+\.js)"', api.get("/schema").text)[1]
    packed, plain = (api.get(script, headers={"Accept-Encoding": name}) for name in ("gzip", "identity"))
    assert (packed.headers["content-encoding"], packed.content) == ("gzip", plain.content)


def test_cors_adds_to_vary_whoever_asks(db, database_url):
    save_many(db, 10)
    with serving(database_url, cors_origins="https://*.shop.example") as api:
        for origin, is_allowed in (
            ("https://m.shop.example", True),
            ("https://other.example", False),
            (None, False),
        ):
            headers = api.get("/cars", headers={"Origin": origin} if origin else {}).headers
            assert set(re.split(", ?", headers["vary"])) == {"Authorization", "Accept-Encoding", "Origin"}
            assert headers.get("access-control-allow-origin") == (origin if is_allowed else None)


def test_requests_past_the_queue_get_503_and_those_in_it_are_served(
    db, database_url, no_polling, monkeypatch
):
    monkeypatch.setattr("api.middleware.MAX_WAITING_REQUESTS", 1)
    save(db, listing())
    with serving(database_url, api_connections=2) as api, ThreadPoolExecutor() as threads:
        assert api.get("/cars").status_code == 200
        pool = api.services.pool
        blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'parsed_cars'::regclass"
        with db.transaction():
            db.execute("LOCK parsed_cars")
            admitted = []
            for count in (1, 2):
                admitted.append(threads.submit(api.get, "/cars"))
                eventually(lambda count=count: db.execute(blocked).fetchone()[0] >= count)
            admitted.append(threads.submit(api.get, "/cars"))
            eventually(lambda: pool.waiting_count)
            refused, health = api.get("/cars/1"), api.get("/health")
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")
        assert refused.headers["content-type"] == "application/problem+json"
        assert "overloaded" in refused.json()["detail"]
        assert health.status_code == 200
        assert [each.result().status_code for each in admitted] == [200, 200, 200]
        assert api.get("/cars/1").status_code == 200
