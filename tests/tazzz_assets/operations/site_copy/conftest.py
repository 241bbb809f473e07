import pytest

from resources.db.connections import connect
from tests.fixtures.site import SCHEMA, Site


@pytest.fixture(scope="session")
def site_database(clone_database):
    url = clone_database("template1")
    with connect(url) as conn:
        yield url, conn


@pytest.fixture
def site(site_database, tmp_path):
    url, conn = site_database
    conn.execute(f"DROP SCHEMA IF EXISTS public, shop CASCADE; CREATE SCHEMA public; {SCHEMA}")
    return Site(url, conn, tmp_path)
