"""Wrong passwords, keys and tokens. A wait is read from the log, so nothing here is timed."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import socketio

from resources.guesses import FREE_GUESSES
from resources.logins import operator_login
from tazzz_assets.audience.changes.keys import create_key
from tests.fixtures.api import serving
from tests.fixtures.operator import PASSWORD, basic, login_to
from tests.fixtures.processes import PLAIN_HTTP
from tests.fixtures.visitors import ANNA, KEY, bearer

WRONG = {
    "password": ("/crawlers", basic("a-guess")),
    "key": ("/dev/cars?ids=1", {"X-API-Key": "a-guess"}),
    "token": ("/cars", bearer("a-guess", key=KEY[::-1])),
}


def failures(capsys):
    log = capsys.readouterr().err
    assert "a-guess" not in log
    return [json.loads(line) for line in log.splitlines() if "login_failed" in line]


def ask(api, address, path, headers):
    transport = httpx.HTTPTransport(local_address=address, **PLAIN_HTTP)
    with httpx.Client(base_url=api.base_url, transport=transport, timeout=30) as client:
        return client.get(path, headers=headers).status_code


def leave_no_turn_after_the_free_ones(api):
    api.services.guesses.gap_seconds, api.services.guesses.max_wait_seconds = 3600, 0


@pytest.mark.parametrize("kind", WRONG)
def test_a_wrong_guess_is_logged_and_answered_no_sooner_than_its_turn(api, capsys, kind):
    api.services.guesses.gap_seconds = gap_seconds = 0.05
    path, headers = WRONG[kind]
    count, start = FREE_GUESSES + 6, time.monotonic()
    with ThreadPoolExecutor(count) as threads:
        replies = list(threads.map(lambda _: api.get(path, headers=headers), range(count)))
    # A lower bound, which a slow machine cannot break.
    assert time.monotonic() - start >= 6 * gap_seconds
    assert {reply.status_code for reply in replies} == {401}
    assert [(line["kind"], line["client"]) for line in failures(capsys)] == [(kind, "127.0.0.1")] * count


def test_a_wrong_token_over_socket_io_counts_too(api, capsys):
    with socketio.SimpleClient(handle_sigint=False) as socket:
        socket.connect(str(api.base_url), transports=["websocket"], wait_timeout=30)
        assert socket.call("subscribe", {"id": "1", "token": "a-guess"})["status"] == 401
    assert [line["kind"] for line in failures(capsys)] == ["token"]


def test_no_login_and_an_expired_token_are_no_guesses(api, capsys):
    for path, headers in [("/crawlers", {}), ("/dev/cars", {}), ("/cars", bearer("anna", exp=1))]:
        assert api.get(path, headers=headers).status_code == 401
    assert failures(capsys) == []


def test_guesses_in_parallel_learn_nothing_and_lock_nobody_else_out(database_url, capsys):
    with serving(database_url, operator_password=PASSWORD) as api:
        leave_no_turn_after_the_free_ones(api)
        addresses = [f"127.0.0.{number}" for number in range(2, 32)]  # All are one local user's.
        with ThreadPoolExecutor(len(addresses)) as threads:
            statuses = list(threads.map(lambda each: ask(api, each, *WRONG["password"]), addresses))
        assert sorted(statuses) == [401] * FREE_GUESSES + [429] * 20
        assert len(failures(capsys)) == FREE_GUESSES
        assert ask(api, "127.0.0.2", "/crawlers", basic()) == 429
        assert ask(api, "127.0.0.1", "/crawlers", basic()) == 200
        link_key = operator_login(api.services.settings).link_key
        assert ask(api, "127.0.0.2", "/crawlers", basic(link_key)) == 200


def test_what_tazzz_generated_gets_in_from_a_guessers_own_address(api, db):
    leave_no_turn_after_the_free_ones(api)
    right = {"password": login_to(api), "key": {"X-API-Key": create_key(db, "tests")}, "token": ANNA}
    statuses = [api.get("/crawlers", headers=basic("a-guess")).status_code for _ in range(FREE_GUESSES + 1)]
    assert statuses[-1] == 429
    assert [api.get(WRONG[kind][0], headers=right[kind]).status_code for kind in WRONG] == [200] * 3
