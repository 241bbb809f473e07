"""An overloaded API refuses new requests, and recovers by itself."""

from concurrent.futures import ThreadPoolExecutor

from tests.fixtures.api import serving
from tests.fixtures.cars import listing, save
from tests.fixtures.processes import eventually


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
