import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from resources.db.connections import connect
from tazzz_assets.cards.store import outbox
from tazzz_assets.catalog.query import PageQuery
from tazzz_assets.operations.monitoring.metrics import (
    DESCRIPTIONS,
    READ_METRICS,
    read_metrics,
    record_metrics,
)
from tests.fixtures.api import serving
from tests.fixtures.cars import fall_behind, save_many, value
from tests.fixtures.processes import eventually


def test_ready_waits_for_the_first_import(database_url, tmp_path):
    marker = tmp_path / "loading"
    marker.touch()
    with serving(database_url, loading_marker=marker) as api:
        assert [api.get(path).status_code for path in ("/health", "/ready", "/cars")] == [200, 503, 200]
        marker.unlink()
        assert api.get("/ready").status_code == 200


def test_ready_waits_for_the_migrations(clone_database):
    with serving(clone_database("template1")) as api:
        assert api.get("/ready").json()["detail"] == "The database is not migrated."


def test_an_outage_gives_503_and_a_full_pool_recovers_from_it(api, postgres_url, database_url):
    name = urlsplit(database_url).path[1:]
    disconnect = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
    with ThreadPoolExecutor(12) as pool:
        assert set(pool.map(lambda _: api.get("/cars").status_code, range(100))) == {200}
    with connect(postgres_url) as admin:
        admin.execute(disconnect, [name])
        assert api.get("/cars").status_code == 200, "dead connections are swept, not served"

        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute(disconnect, [name])
        reply = api.get("/cars")
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "2")
        assert api.get("/health").status_code == 200
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    eventually(lambda: api.get("/cars").status_code == 200)


def test_the_schema_lists_every_parameter_and_its_page_needs_no_internet(api):
    listing = api.get("/schema/openapi.json").json()["paths"]["/cars"]["get"]
    assert [each["name"] for each in listing["parameters"]] == [*PageQuery.__struct_fields__, "delivery_city"]
    links = re.findall(r"""(?:src|href)=["']([^"']+)""", api.get("/schema").text)
    assert len(links) > 2
    assert all(link == "data:," or (link[0] == "/" and api.get(link).status_code == 200) for link in links)


def scrape(api):
    reply = api.get("/metrics")
    assert reply.headers["content-type"].startswith("text/plain; version=0.0.4")
    family = r"# HELP tazzz_(\w+) .+\n# TYPE tazzz_\1 gauge\ntazzz_\1 (\S+)\n"
    assert re.fullmatch(f"(?:{family})+", reply.text)
    return {name: float(number) for name, number in re.findall(family, reply.text)}


def test_an_empty_system_is_healthy_and_every_metric_is_described(api, db):
    assert read_metrics(db).keys() == DESCRIPTIONS.keys()
    found = scrape(api)
    assert (found["outbox_lag_seconds"], found["card_coverage_ratio"], found["card_fallback_ratio"]) == (
        0,
        1,
        0,
    )
    assert "monitor_age_seconds" not in found
    record_metrics(db, keep_days=1)
    assert "monitor_age_seconds" in scrape(api)


def test_lag_is_live_and_workers_share_one_census_even_without_a_monitor(api, db, database_url):
    save_many(db, 4)
    db.execute("DELETE FROM card_projections WHERE car_id = 4")
    outbox.park(db, 4, "broken")
    db.execute(
        "INSERT INTO card_reads (minute, surface, served, fallbacks)"
        " VALUES (now(), 'list', 90, 0), (now(), 'full', 10, 10),"
        " (now() - interval '1 hour', 'list', 500, 500)"
    )
    found = scrape(api)
    assert (found["card_coverage_ratio"], found["card_fallback_ratio"], found["parked_cars"]) == (
        0.75,
        0.1,
        1,
    )
    fall_behind(db, 400)
    with serving(database_url) as other_worker:
        found = scrape(other_worker)
    assert (found["outbox_lag_seconds"] >= 400, found["outbox_pending"]) == (True, 1)
    assert found["card_coverage_ratio"] == 0.75
    db.execute("UPDATE card_census SET taken_at = now() - interval '3 minutes'")
    assert scrape(api)["card_coverage_ratio"] == 0.5


def test_a_scrape_reads_no_car_and_only_part_of_a_long_outbox(db):
    db.execute("INSERT INTO card_rebuild_outbox (car_id) SELECT generate_series(1, 30000)")
    db.execute("ANALYZE card_rebuild_outbox")
    assert record_metrics(db, keep_days=1)["outbox_pending"] == 30_000
    plan = "\n".join(line for (line,) in db.execute(f"EXPLAIN ANALYZE {READ_METRICS.as_string()}"))
    assert not re.search("parsed_cars|card_projections", plan)
    assert max(map(int, re.findall(r"actual .*rows=(\d+)", plan))) == 10_000


def test_an_old_snapshot_and_the_dead_rows_that_it_keeps_are_visible(db, other_db):
    dead_rows = "outbox_dead_rows"
    with other_db.transaction():
        other_db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        began = value(other_db, "SELECT now()")
        db.execute("INSERT INTO card_rebuild_outbox (car_id) SELECT generate_series(1, 50)")
        db.execute("DELETE FROM card_rebuild_outbox")
        db.execute("SELECT pg_stat_force_next_flush()")
        db.execute("VACUUM card_rebuild_outbox")
        open_seconds = value(db, "SELECT round(extract(epoch FROM now() - %s), 3)::float8", began)
        found = read_metrics(db)
    assert (found[dead_rows], found["oldest_snapshot_age_transactions"] >= 2) == (50, True)
    assert found["oldest_snapshot_age_seconds"] >= open_seconds > 0
    db.execute("VACUUM card_rebuild_outbox")
    assert (read_metrics(db)[dead_rows], read_metrics(db)["oldest_snapshot_age_seconds"]) == (0, 0)
