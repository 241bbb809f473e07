"""Every connection here goes to a loopback server of the test's own, and no name is looked up for real."""

import multiprocessing
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from shutil import which

import pytest

from resources.cancelling import Cancelled
from resources.http.addresses import is_public
from resources.http.client import HttpClient
from resources.http.replies import HttpFailure, NotPublic
from tests.fixtures.processes import eventually
from tests.fixtures.servers import Answer, redirect

# Stands for a private address. The refusals come before any connection, so nothing need listen there.
PRIVATE = "127.0.0.2"


@pytest.fixture
def http():
    with HttpClient() as client:
        yield client


@pytest.fixture
def loopback_is_public(monkeypatch):
    monkeypatch.setattr("resources.http.transport.is_public", lambda address: address == "127.0.0.1")
    monkeypatch.setattr("resources.http.transport.environment_proxy", lambda url: None)


def test_a_form_is_encoded_and_survives_a_307(http, server):
    server.answer_in_turn(redirect("/again", 307), Answer())
    http.request("POST", server.url, form={"city": "全国", "price": "1,2&3"})
    assert [each.body for each in server.received] == [b"city=%E5%85%A8%E5%9B%BD&price=1%2C2%263"] * 2
    assert server.received[1].headers["Content-Type"] == "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("is_asked", "max_bytes", "body"), [(True, 9, b"go away"), (False, 9, b""), (True, 3, b"")]
)
def test_an_error_keeps_its_status_and_gives_its_body_where_asked(http, server, is_asked, max_bytes, body):
    server.answer_in_turn(Answer(b"go away", 403))
    with pytest.raises(HttpFailure) as raised:
        http.request("GET", server.url, read_error_body=is_asked, max_bytes=max_bytes)
    assert (raised.value.status, raised.value.reply.body) == (403, body)


def test_a_304_answers_only_a_conditional_request_even_on_another_server(http, server, other_server):
    server.answer_in_turn(redirect(other_server.url))
    other_server.answer_in_turn(Answer(status=304))
    assert http.request("GET", server.url, headers={"if-none-match": '"a"'}).status == 304
    assert other_server.received[0].headers["If-None-Match"] == '"a"'
    with pytest.raises(HttpFailure, match="304"):
        http.request("GET", server.url)


@pytest.mark.parametrize(("statuses", "is_permanent"), [((), False), ((301, 308), True), ((302, 301), False)])
def test_a_reply_says_where_it_came_from_and_whether_that_is_for_good(http, server, statuses, is_permanent):
    server.answer_in_turn(*(redirect(f"/{n + 1}", status) for n, status in enumerate(statuses)), Answer())
    reply = http.request("GET", f"{server.url}/0")
    assert (str(reply.url), reply.has_moved_permanently) == (f"{server.url}/{len(statuses)}", is_permanent)


def test_cancelling_closes_the_connection_of_a_request_in_flight(http, server):
    cancel, hung_up = threading.Event(), threading.Event()

    def endless():
        try:
            while not hung_up.wait(0.01):
                yield b"a"
                cancel.set()
        finally:
            hung_up.set()

    server.answer = lambda _: Answer(endless())
    with pytest.raises(Cancelled):
        http.request("GET", server.url, cancel=cancel, deadline_seconds=60)
    assert hung_up.wait(30)


def test_cancelling_ends_the_wait_for_a_retry(http, server):
    cancel = threading.Event()
    server.answer_in_turn(Answer(status=503, headers={"Retry-After": "200"}))
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(http.request, "GET", server.url, cancel=cancel, deadline_seconds=300)
        eventually(lambda: server.received)
        cancel.set()
        assert isinstance(future.exception(30), Cancelled)
    assert len(server.received) == 1


def test_two_hundred_requests_are_under_way_at_once(http, server):
    server.socket.listen(256)
    everyone = threading.Barrier(200, timeout=60)
    server.answer = lambda _: Answer(str(everyone.wait()).encode())
    with ThreadPoolExecutor(200) as pool:
        replies = pool.map(lambda _: http.request("GET", server.url, deadline_seconds=90), range(200))
        assert {int(reply.body) for reply in replies} == set(range(200))


@pytest.mark.slow
def test_a_client_works_on_both_sides_of_a_fork(http, server):
    http.request("GET", f"{server.url}/before")
    child = multiprocessing.get_context("fork").Process(
        target=http.request, args=("GET", f"{server.url}/child")
    )
    child.start()
    child.join(30)
    child.kill()
    http.request("GET", f"{server.url}/after")
    assert server.paths == ["/before", "/child", "/after"]


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "0.0.0.0",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "192.0.0.100",
        "224.0.0.1",
        "::",
        "::1",
        "fe80::1",
        "fd00::1",
        "fec0::1",
        "ff02::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_these_addresses_are_not_public(address):
    assert not is_public(address)


def test_these_addresses_are_public():
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))


def test_a_loopback_server_is_reached_only_as_a_trusted_host(server):
    with HttpClient(resolve=lambda host: ["127.0.0.1"]) as http:
        with pytest.raises(NotPublic) as raised:
            http.request("GET", server.url, public_only=True, trusted_hosts={"127.0.0.1"})
        assert not raised.value.is_transient
        assert server.received == []
        assert http.request("GET", server.url, public_only=True, trusted_hosts={server.host}).status == 200


def test_a_trusted_host_cannot_redirect_to_a_private_one(server, other_server):
    server.answer_in_turn(redirect(other_server.url))
    with HttpClient(resolve=lambda host: ["127.0.0.1"]) as http, pytest.raises(NotPublic):
        http.request("GET", server.url, public_only=True, trusted_hosts={server.host})
    assert (len(server.received), other_server.received) == (1, [])


@pytest.mark.usefixtures("loopback_is_public")
def test_the_connection_goes_to_the_address_that_was_checked_and_each_hop_is_checked(server):
    answers = iter([["127.0.0.1"], ["127.0.0.1", PRIVATE]])
    server.answer_in_turn(redirect("/second"), Answer())
    host = f"news.localhost:{server.server_port}"
    with HttpClient(resolve=lambda _: next(answers)) as http, pytest.raises(NotPublic):
        http.request("GET", f"http://{host}/first", public_only=True)
    assert [(each.path, each.headers["Host"]) for each in server.received] == [("/first", host)]


@pytest.mark.skipif(not which("openssl"), reason="openssl is not installed")
@pytest.mark.usefixtures("loopback_is_public")
@pytest.mark.slow
def test_the_certificate_is_checked_against_the_name_and_not_the_address(server, tmp_path, monkeypatch):
    pem = tmp_path / "server.pem"
    options = [
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-subj",
        "/CN=news.localhost",
    ]
    subprocess.run(["openssl", "req", "-x509", *options, "-keyout", pem, "-out", pem], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    monkeypatch.setattr(
        "resources.http.transport._tls_context", lambda: ssl.create_default_context(cafile=pem)
    )
    with HttpClient(resolve=lambda _: ["127.0.0.1"]) as http:
        url = f"https://news.localhost:{server.server_port}/"
        assert str(http.request("GET", url, public_only=True).url) == url
        with pytest.raises(HttpFailure, match="not trusted"):
            http.request("GET", url.replace("news", "other"), public_only=True, attempts=1)
