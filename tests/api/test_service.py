import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from resources.db.connections import connect
from tazzz_assets.catalog.query import PageQuery
from tests.fixtures.api import serving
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
