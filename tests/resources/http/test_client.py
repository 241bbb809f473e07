import gzip
import itertools
import logging
import threading
import time
import traceback
from concurrent.futures import CancelledError, ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest

from resources.http.client import MAX_REDIRECTS, HttpClient
from resources.http.replies import HttpFailure
from resources.http.transport import environment_proxy
from tests.fixtures.servers import Answer, redirect, refusing_host

GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
def waits():
    return []


@pytest.fixture
def http(waits):
    with HttpClient(sleep=waits.append) as client:
        yield client


def dripping(start):
    yield start
    for _ in range(250):
        time.sleep(0.02)
        yield b"a"
    yield b"\r\n\r\n"


def test_json_and_headers_go_out_and_the_reply_comes_back(http, server):
    server.answer_in_turn(Answer(gzip.compress(b"thanks"), 201, GZIP))
    reply = http.request("POST", f"{server.url}/hook", json={"text": "Привет"}, headers={"X-Key": "k"})
    assert (reply.status, reply.body) == (201, b"thanks")
    [sent] = server.received
    assert (sent.method, sent.json, sent.headers["X-Key"]) == ("POST", {"text": "Привет"}, "k")


def test_a_password_in_the_address_becomes_basic_authentication(http, server):
    http.request("GET", f"http://ann:p%40ss@{server.host}/")
    assert server.received[0].headers["Authorization"] == "Basic YW5uOnBAc3M="


def test_threads_share_a_client(http, server):
    server.answer = lambda request: Answer(request.path.encode())
    with ThreadPoolExecutor(8) as pool:
        bodies = pool.map(lambda number: http.request("GET", f"{server.url}/{number}").body, range(24))
        assert list(bodies) == [b"/%d" % number for number in range(24)]


def test_passing_failures_are_retried_after_growing_uneven_waits(http, server, waits):
    server.answer_in_turn(Answer(status=503), Answer(status=None), Answer(b"ok"))
    assert http.request("GET", server.url).body == b"ok"
    assert 0.25 <= waits[0] <= 0.75
    assert 0.5 <= waits[1] <= 1.5
    assert waits[1] != 2 * waits[0]


@pytest.mark.parametrize(("status", "requests"), [(500, 3), (429, 3), (404, 1), (401, 1), (304, 1)])
def test_a_failure_tells_its_status_and_whether_it_may_pass(http, server, status, requests):
    server.answer_in_turn(Answer(status=status))
    with pytest.raises(HttpFailure, match=f"{server.host} answered {status}") as caught:
        http.request("GET", server.url)
    assert (caught.value.status, caught.value.is_transient) == (status, requests > 1)
    assert len(server.received) == requests


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_out(http, server, waits, as_date):
    value = format_datetime(datetime.now(UTC) + timedelta(seconds=600), usegmt=True) if as_date else "600"
    server.answer_in_turn(Answer(status=429, headers={"Retry-After": value}), Answer())
    http.request("GET", server.url, deadline_seconds=1000)
    assert 500 < waits[0] < 601


@pytest.mark.parametrize(("value", "seconds"), [("120", 120), ("9" * 400, 86_400), ("soon", None)])
def test_a_retry_after_beyond_the_deadline_is_left_to_the_caller(http, server, value, seconds):
    server.answer_in_turn(Answer(status=503, headers={"Retry-After": value}))
    with pytest.raises(HttpFailure) as caught:
        http.request("GET", server.url)
    assert (caught.value.retry_after_seconds, len(server.received)) == (seconds, 1 if seconds else 3)


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_the_deadline_ends_dripping_headers_and_bodies(http, server, start):
    server.answer = lambda _: Answer(dripping(start), status=None)
    with pytest.raises(HttpFailure, match="did not answer in time") as caught:
        http.request("GET", server.url, deadline_seconds=0.3)
    assert caught.value.is_transient


@pytest.mark.parametrize(
    "answer",
    [
        Answer(headers={"Content-Length": "5001"}),
        Answer(itertools.repeat(b"a" * 1000, 10_000)),
        Answer(gzip.compress(b"a" * 2**20), headers=GZIP),
    ],
    ids=["declared", "streamed", "compressed"],
)
def test_a_reply_over_the_limit_is_refused_for_good(http, server, answer):
    server.answer_in_turn(answer)
    with pytest.raises(HttpFailure, match="over the limit of 5,000 bytes"):
        http.request("GET", server.url, max_bytes=5000)
    assert len(server.received) == 1


def test_a_reply_at_the_limit_is_read(http, server):
    server.answer_in_turn(Answer(b"a" * 5000), Answer(gzip.compress(b"a" * 5000), headers=GZIP))
    assert [len(http.request("GET", server.url, max_bytes=5000).body) for _ in range(2)] == [5000, 5000]


@pytest.mark.parametrize(
    "answer",
    [
        Answer(b"half", headers={"Content-Length": "8"}),
        Answer(gzip.compress(b"whole")[:-6], headers=GZIP),
        Answer(b"not gzip", headers=GZIP),
    ],
)
def test_a_broken_reply_is_never_taken_for_a_whole_one(http, server, answer):
    server.answer_in_turn(answer)
    with pytest.raises(HttpFailure, match=r"broke off|damaged"):
        http.request("GET", server.url)


def test_headers_follow_a_redirect_only_within_one_server(http, server, other_server):
    server.answer_in_turn(redirect("/second"), redirect(f"{other_server.url}/third"))
    http.request("GET", f"{server.url}/first", headers={"X-Key": "k"})
    sent = [(each.path, each.headers["X-Key"]) for each in server.received + other_server.received]
    assert sent == [("/first", "k"), ("/second", "k"), ("/third", None)]


def test_the_guard_sees_every_hop_before_it_is_made(http, server, other_server):
    def guard(url):
        if url.port != server.server_port:
            raise HttpFailure("Not this one.")

    server.answer_in_turn(redirect(other_server.url))
    for url in (server.url, other_server.url):
        with pytest.raises(HttpFailure, match="Not this one"):
            http.request("GET", url, guard=guard)
    assert (len(server.received), other_server.received) == (1, [])


def test_a_post_is_never_redirected_into_a_get(http, server):
    server.answer_in_turn(redirect("/kept", 308), redirect("/lost", 302))
    with pytest.raises(HttpFailure, match="302"):
        http.request("POST", server.url, json=[1])
    assert [(each.method, each.json) for each in server.received] == [("POST", [1])] * 2


def test_a_redirect_loop_ends(http, server):
    server.answer_in_turn(redirect("/again"))
    with pytest.raises(HttpFailure, match="redirected more than"):
        http.request("GET", server.url)
    assert len(server.received) == MAX_REDIRECTS + 1


@pytest.mark.parametrize("url", ["ftp://{}/a", "http://[{}", "http://{}99999/", "http://{}:x/"])
def test_only_valid_http_addresses_are_requested(http, server, other_server, url):
    server.answer_in_turn(redirect(url.format(other_server.host)))
    for first in (url.format(other_server.host), server.url):
        with pytest.raises(HttpFailure, match="not a valid http or https URL"):
            http.request("GET", first)
    assert other_server.received == []


def test_a_failure_names_its_cause_and_no_secret(http, server, caplog):
    caplog.set_level(logging.INFO)
    secret = "hunter2"
    server.answer_in_turn(Answer(secret.encode(), 403), Answer(f"{secret}\r\n\r\n".encode(), status=None))
    with refusing_host() as deaf:
        for origin, key, cause in [
            (server.host, secret, "403 Forbidden"),
            (server.host, secret, "not HTTP"),
            (server.host, f"{secret}\n", "header"),
            (deaf, secret, "connection refused"),
        ]:
            with pytest.raises(HttpFailure, match=cause) as caught:
                http.request("GET", f"http://me:{secret}@{origin}/{secret}?{secret}", headers={"X-Key": key})
            assert secret not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_loopback_ignores_the_environments_proxy(http, server, other_server, monkeypatch):
    monkeypatch.setenv("http_proxy", other_server.url)
    monkeypatch.setenv("no_proxy", "direct.example")
    http.request("GET", server.url)
    assert (len(server.received), other_server.received) == (1, [])
    hosts = ("localhost", "[::1]", "direct.example", "far.example")
    assert [environment_proxy(httpx.URL(f"http://{host}/")) for host in hosts] == [None] * 3 + [
        other_server.url
    ]


def test_closing_the_client_ends_the_requests_under_way(server):
    has_arrived = threading.Event()
    server.answer = lambda _: has_arrived.set() or Answer(dripping(b""))
    with ThreadPoolExecutor(1) as pool, HttpClient() as http:
        under_way = pool.submit(http.request, "GET", server.url)
        assert has_arrived.wait(30)
    with pytest.raises(CancelledError):
        under_way.result()
    with pytest.raises(RuntimeError, match="closed"):
        http.request("GET", server.url)
