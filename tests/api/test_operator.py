import stat
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from api.auth import page_token
from resources.errors import OperatorError
from resources.logins import operator_login
from resources.settings import Settings
from tests.fixtures.api import serving
from tests.fixtures.cars import value
from tests.fixtures.operator import PASSWORD, basic
from tests.fixtures.visitors import ANNA

ROUTES = [("GET", "/login"), ("GET", "/crawlers"), ("POST", "/crawlers/run"), ("POST", "/crawlers/reset")]
SHOP = "https://shop.example"


def test_a_home_gets_one_private_password_however_many_ask_at_once(tmp_path):
    settings = Settings(_env_file=None, home=tmp_path / "home")
    with ThreadPoolExecutor(8) as pool:
        (login,) = set(pool.map(operator_login, [settings] * 8))
    path = tmp_path / "home/secrets/operator_password"
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == (login.password, 0o600)
    path.unlink()
    assert operator_login(settings).password != login.password
    path.write_text("typed in")
    assert (login.is_generated, operator_login(settings).is_generated) == (True, False)
    path.write_text("\n")
    with pytest.raises(OperatorError, match="is empty"):
        operator_login(settings)


def test_only_the_operators_login_opens_the_routes(database_url, db):
    malformed = [{"Authorization": each} for each in ("Basic", "Basic !", b"Basic \xff", "Basic /w==")]
    wrong = [{}, ANNA, basic(""), basic(PASSWORD[:-1]), basic(user="admin"), *malformed]
    with serving(database_url, operator_password=PASSWORD) as api:
        for method, path in ROUTES:
            for headers in wrong:
                reply = api.request(method, path, headers=headers)
                assert reply.status_code == 401, (path, headers)
                assert reply.headers["www-authenticate"].startswith("Basic realm=")
        assert value(db, "SELECT count(*) FROM news_crawls") == 0
        for password in (PASSWORD, unicodedata.normalize("NFD", PASSWORD)):
            assert api.get("/crawlers", headers=basic(password)).status_code == 200


def test_a_password_may_come_in_latin_1(database_url):
    with serving(database_url, operator_password="Straße") as api:
        assert api.get("/crawlers", headers=basic("Straße", encoding="latin-1")).status_code == 200


def test_another_sites_request_is_refused_even_if_cors_allows_that_site(database_url, db):
    with serving(
        database_url, operator_password=PASSWORD, cors_origins=SHOP, operator_hosts="Admin.example, пульт.рф"
    ) as api:
        own = str(api.base_url)
        foreign = [
            {"Sec-Fetch-Site": "cross-site", "Origin": SHOP},
            {"Sec-Fetch-Site": "same-site"},
            {"Origin": SHOP},
            {"Origin": SHOP, "X-Page-Token": "0" * 64},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
            {"Host": "shop.example", "Origin": SHOP, "Sec-Fetch-Site": "same-origin"},
            {"Host": "localhost.shop.example"},
            {"Host": "127.0.0.1:1@shop.example"},
        ]
        for headers in foreign:
            for method, path in ROUTES:
                assert api.request(method, path, headers=basic() | headers).status_code == 403, headers
        assert value(db, "SELECT count(*) FROM news_crawls") == 0
        behind_a_proxy = {"Origin": "http://admin.example:8080"}
        for headers in [
            {},
            {"Origin": own},
            *({"Host": each} for each in ("localhost:1", "[::1]:8000", "пульт.рф".encode("idna"))),
            behind_a_proxy | {"Sec-Fetch-Site": "same-origin"},
            behind_a_proxy | {"Host": "admin.example:8080"},
            behind_a_proxy | {"X-Page-Token": page_token(api.services.settings)},
        ]:
            assert api.post("/crawlers/reset", headers=basic() | headers).status_code == 200, headers
        link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
        assert [api.request(*each, headers=basic() | link).status_code for each in ROUTES] == [
            302,
            200,
            403,
            403,
        ]
        assert api.get("/cars", headers={"Host": "shop.example"}).status_code == 200
        # Or that site could read the token.
        reply = api.get("/crawlers", headers=basic() | {"Origin": SHOP})
        assert "access-control-allow-credentials" not in reply.headers


def test_the_pages_token_is_no_way_to_try_a_password(tmp_path):
    homes = [Settings(_env_file=None, home=tmp_path / name, operator_password=PASSWORD) for name in "ab"]
    assert page_token(homes[0]) != page_token(homes[1])
