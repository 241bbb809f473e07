import stat
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest

from tazzz_assets.audience.visitors.access import _generated_key
from tests.fixtures.api import serving
from tests.fixtures.cars import listing, save
from tests.fixtures.visitors import KEY, bearer, ids


def test_a_bad_token_is_a_401_on_public_routes_too(api):
    wrong = {
        "has expired": bearer("anna", exp=int(time.time()) - 1),
        '"exp"': bearer("anna", exp=None),
        '"sub"': bearer(None),
        '"iss"': bearer("anna", iss=None),
        "issuer": bearer("anna", iss="another site"),
        "audience": bearer("anna", aud="another service"),
        "Signature": bearer("anna", key=KEY[::-1]),
        "alg value": bearer("anna", algorithm="HS512"),
        "not allowed": bearer("anna", key=None, algorithm="none"),
        "printable": bearer("an\0na"),
        "1 to 200": bearer("a" * 201),
        "integer or": bearer(["anna"]),
        "(exp)": bearer("anna", exp=float("inf")),
        "segments": {"Authorization": "Bearer"},
        "not valid": {"Authorization": "Bearer я.я.я".encode()},
    }
    for cause, headers in wrong.items():
        for path in ("/cars", "/cars/1", "/me/favorites"):
            reply = api.get(path, headers=headers)
            assert (reply.status_code, reply.headers["www-authenticate"]) == (
                401,
                'Bearer error="invalid_token"',
            )
            assert cause in reply.json()["detail"]


def test_another_scheme_is_no_token(api):
    assert api.get("/cars", auth=("operator", "password")).status_code == 200
    assert api.get("/me/history", auth=("operator", "password")).headers["www-authenticate"] == "Bearer"


def test_a_sites_own_login_can_issue_tokens(db, database_url):
    save(db, listing())
    site = {"jwt_key": KEY[::-1], "jwt_issuer": "site", "jwt_user_claim": "uid", "jwt_audience": "cars"}
    claims = {"key": KEY[::-1], "iss": "site", "aud": "cars"}
    with serving(database_url, **site) as api:
        api.put("/me/favorites/1", headers=bearer(None, uid=7, **claims))
        assert ids(api, "/me/favorites", bearer(None, uid="7", **claims)) == [1]
        assert api.get("/me/favorites", headers=bearer("7", **claims)).status_code == 401
        assert api.get("/me/favorites", headers=bearer("7")).status_code == 401


def test_the_commands_token_opens_its_own_home_only(tazzz, database_url, tmp_path):
    token = tazzz("token", "анна", "--hours", 2, "--json").json["token"]
    claims = jwt.decode(token, options={"verify_signature": False})
    assert (claims["sub"], claims["exp"]) == ("анна", pytest.approx(time.time() + 7200, abs=600))
    for home, status in (("home", 200), ("other", 401)):
        with serving(database_url, home=tmp_path / home, jwt_key=None) as api:
            assert api.get("/me/history", headers={"Authorization": f"Bearer {token}"}).status_code == status
    assert stat.S_IMODE((tmp_path / "home/secrets/jwt_key").stat().st_mode) == 0o600


def test_a_wrong_user_or_a_weak_key_is_wrong_usage(tazzz, monkeypatch):
    assert tazzz("token", "").status == 2
    monkeypatch.setenv("TAZZZ_JWT_KEY", "hunter2")
    refused = tazzz("token", "anna")
    assert (refused.status, "TAZZZ_JWT_KEY" in refused.err, "hunter2" in refused.err) == (2, True, False)


def test_those_who_race_for_a_new_key_get_the_same_one(tmp_path):
    # The lock is on an open folder, so threads contend for it as processes do.
    with ThreadPoolExecutor(8) as threads:
        for home in (tmp_path / str(number) for number in range(5)):
            assert len(set(threads.map(_generated_key.__wrapped__, [home] * 8))) == 1
