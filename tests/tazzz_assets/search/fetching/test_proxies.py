import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest

from resources.settings import Settings
from tazzz_assets.search.fetching.errors import NoHealthyProxy, PlatformFailure, Suspended
from tazzz_assets.search.fetching.gateway import Priority
from tazzz_assets.search.fetching.proxies import check_proxies
from tazzz_assets.search.fetching.state import suspended_platforms
from tests.fixtures.processes import eventually
from tests.fixtures.servers import Answer, refusing_host, serving

PASSWORD = "s3cr3t"
CHALLENGE = Answer(status=407, headers={"Proxy-Authenticate": "Basic"})


@pytest.fixture
def open_proxy(server):
    """A forward proxy that wants a password, and reaches the test's server only."""

    def forward(request):
        if request.headers["Proxy-Authorization"] != "Basic YW5uOnMzY3IzdA==":
            return CHALLENGE
        assert request.path.startswith(f"{server.url}/")
        upstream = HTTPConnection(server.host)
        upstream.request("GET", request.path.removeprefix(server.url), headers={"Via": "proxy"})
        reply = upstream.getresponse()
        return Answer(reply.read(), reply.status)

    with ExitStack() as opened:
        yield lambda: opened.enter_context(serving(forward))


def address(host, password=PASSWORD):
    return f"http://ann:{password}@{host}"


def test_requests_go_round_a_dead_proxy_and_never_direct(open_gateway, open_proxy, server):
    with refusing_host() as dead:
        gateway = open_gateway(proxies=[address(dead), address(open_proxy().host)])
        assert [gateway.get() for _ in range(12)] == [b"fine"] * 12
    assert [each.headers["Via"] for each in server.received] == ["proxy"] * 12


def test_a_refused_password_takes_the_proxy_out_and_not_the_platform(open_gateway, open_proxy, server, db):
    proxy = open_proxy()
    gateway = open_gateway(proxies=[address(proxy.host, "wr0ng")])
    with pytest.raises(PlatformFailure, match=r"^A proxy failed\.$"):
        gateway.get()
    with pytest.raises(NoHealthyProxy):
        gateway.get()
    assert (len(proxy.received), server.received, suspended_platforms(db)) == (3, [], [])
    [stored] = db.execute("SELECT proxy_health::text FROM proxy_health").fetchone()
    assert ("407" in stored, "wr0ng" in stored) == (True, False)


@pytest.mark.parametrize(("status", "faults"), [(407, 1), (502, 0)])
def test_a_tunnel_that_fails_beyond_the_proxy_is_not_its_fault(
    open_gateway, open_proxy, server, db, monkeypatch, status, faults
):
    monkeypatch.setenv("TAZZZ_ENCAR_BASE_URL", f"https://{server.host}")
    proxy = open_proxy()
    monkeypatch.setattr(proxy.RequestHandlerClass, "do_CONNECT", lambda self: self.do_GET(), raising=False)
    proxy.answer_in_turn(Answer(status=status))
    with pytest.raises(PlatformFailure):
        open_gateway(proxies=[address(proxy.host)]).get()
    assert proxy.paths == [server.host] * 3
    assert (db.execute("SELECT FROM proxy_health").rowcount, suspended_platforms(db)) == (faults, [])


def test_a_proxy_is_tried_again_after_its_backoff(open_gateway, open_proxy, db):
    proxy = open_proxy()
    proxy.answer_in_turn(CHALLENGE, CHALLENGE, CHALLENGE, Answer(b"back"))
    gateway = open_gateway(proxies=[address(proxy.host)])
    with pytest.raises(PlatformFailure):
        gateway.get()
    db.execute("UPDATE proxy_health SET down_until = now()")
    assert gateway.get() == b"back"
    assert db.execute("SELECT FROM proxy_health").rowcount == 0


@pytest.mark.parametrize("status", [403, 407])
def test_a_refusal_is_not_tried_through_another_proxy(open_gateway, open_proxy, server, status):
    server.answer_in_turn(Answer(status=status), Answer(b"fine"))
    with pytest.raises(Suspended):
        open_gateway(proxies=[address(open_proxy().host) for _ in range(2)]).get()
    assert len(server.received) == 1


def test_the_cap_holds_across_processes(open_gateway, open_proxy, server):
    pair, inside, peaks = threading.Barrier(2, timeout=30), [], []

    def answer(_):
        inside.append(1)
        pair.wait()
        time.sleep(0.05)
        peaks.append(len(inside))
        inside.pop()
        return Answer()

    server.answer = answer
    pool = {"proxies": [address(open_proxy().host)], "proxy_max_concurrent": 2}
    gateways = [open_gateway(**pool), open_gateway(**pool, is_for_pages=True)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda number: gateways[number % 2].get(), range(8)))
    assert max(peaks) == 2


@pytest.mark.slow
def test_a_killed_process_frees_its_slot_though_a_child_of_its_lives_on(open_gateway, open_proxy, server):
    forking, released = multiprocessing.get_context("fork"), threading.Event()
    child_pid = forking.Value("i", 0)
    pool = {"proxies": [address(open_proxy().host)], "proxy_max_concurrent": 1}
    server.answer = lambda request: Answer(b"%d" % ("held" in request.path and released.wait(60)))
    victims_gateway = open_gateway(**pool)

    def hold():
        victims_gateway.get()
        child = forking.Process(target=time.sleep, args=(120,))
        child.start()
        child_pid.value = child.pid
        victims_gateway.get("/held")

    victim, gave_up = forking.Process(target=hold), threading.Event()
    timer = threading.Timer(20, gave_up.set)
    victim.start()
    try:
        eventually(lambda: "/encar/held" in server.paths)
        victim.kill()
        timer.start()
        assert open_gateway(**pool).get(cancel=gave_up) == b"0"
    finally:
        timer.cancel()
        released.set()
        victim.kill()
        if child_pid.value:
            os.kill(child_pid.value, signal.SIGKILL)


@pytest.mark.slow
def test_a_runs_page_gets_a_proxy_before_the_details_that_wait(open_gateway, open_proxy, server):
    server.answer = lambda _: time.sleep(0.1) or Answer()
    pool = {"proxies": [address(open_proxy().host)], "proxy_max_concurrent": 1}
    details, cancel = open_gateway(**pool), threading.Event()
    with ThreadPoolExecutor(40) as threads:
        for _ in range(40):
            threads.submit(details.get, cancel=cancel)
        eventually(lambda: server.paths)
        open_gateway(**pool, is_for_pages=True).get("/page", priority=Priority.PAGE)
        cancel.set()
    assert server.paths.index("/encar/page") < 10


def test_a_slot_that_a_killed_run_left_behind_ends_with_its_time(open_gateway, open_proxy, db):
    host = open_proxy().host
    db.execute("INSERT INTO proxy_slots VALUES (%s, 1, gen_random_uuid(), now())", [host])
    assert open_gateway(proxies=[address(host)], proxy_max_concurrent=1).get() == b"fine"
    assert db.execute("SELECT FROM proxy_slots").rowcount == 0


def test_the_check_sends_nothing_unless_it_has_an_address(open_proxy, server, db):
    proxy = open_proxy()
    with refusing_host() as dead:
        proxies = [address(proxy.host), address(proxy.host, "wr0ng"), address(dead)]

        def check(**settings):
            health = check_proxies(db, Settings(_env_file=None, proxies=proxies, **settings))
            assert [each.name for each in health] == [proxy.host, f"{proxy.host} #2", dead]
            return [each.is_healthy for each in health]

        assert (check(), proxy.received) == ([True, True, False], [])
        assert (check(proxy_check_url=f"{server.url}/up"), server.paths) == ([True, False, False], ["/up"])
        assert check() == [True, False, False]
