import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from resources.cancelling import Cancelled
from resources.settings import Settings
from tazzz_assets.listings.errors import Refusal
from tazzz_assets.platforms.adapter import PlatformRequest
from tazzz_assets.platforms.replies import document_of
from tazzz_assets.search.fetching.errors import Disabled, PlatformFailure, Suspended
from tazzz_assets.search.fetching.gateway import Priority
from tazzz_assets.search.fetching.state import (
    disable_platform,
    enable_platform,
    platform_state,
    resume_platform,
    suspend_platform,
    suspended_platforms,
)
from tests.fixtures.processes import eventually
from tests.fixtures.servers import Answer

REQUEST = PlatformRequest("api", "/a")
COOL_DOWN = timedelta(minutes=30)


def suspension_length(db):
    [state] = suspended_platforms(db)
    return state.suspended_until and state.suspended_until - state.suspended_at


def test_a_platform_is_off_until_it_is_enabled(open_gateway, server, db, monkeypatch):
    monkeypatch.setenv("TAZZZ_DROM_BASE_URL", server.url)
    gateway = open_gateway()
    with pytest.raises(Disabled):
        gateway.send("drom", REQUEST, print)
    assert gateway.get() == b"fine"
    disable_platform(db, "encar")
    with pytest.raises(Disabled):
        gateway.get()
    assert server.paths == ["/encar/a"]


def test_a_reply_past_a_limit_fails_with_its_cause_and_is_not_fetched_again(gateway, server):
    server.answer_in_turn(Answer(b"<div>" * 200))
    with pytest.raises(PlatformFailure, match="past a limit: the page is nested"):
        gateway.send("encar", PlatformRequest("api", "/a"), lambda reply: document_of(reply).html)
    assert len(server.received) == 1


def test_the_operators_headers_credentials_and_query_go_out_but_not_to_a_stand_in(
    open_gateway, server, db, monkeypatch
):
    monkeypatch.setenv("TAZZZ_ENCAR_HEADERS", '{"user-agent": "our-site"}')
    monkeypatch.setenv("TAZZZ_ENCAR_CREDENTIALS", "ann:p@ss")
    monkeypatch.setenv("TAZZZ_ENCAR_QUERY", "sign=a%2Bb=&app=ours")
    gateway = open_gateway()
    gateway.get("/a?q=%7C&app=theirs")
    enable_platform(db, Settings(_env_file=None), "encar", base_url=server.url)
    gateway.get()
    assert [
        (each.path, each.headers["User-Agent"], each.headers["Authorization"]) for each in server.received
    ] == [
        ("/encar/a?q=%7C&sign=a%2Bb=&app=ours", "our-site", "Basic YW5uOnBAc3M="),
        ("/a", "tazzz", None),
    ]


@pytest.mark.parametrize(
    ("answer", "reason", "length"),
    [
        (Answer(status=403), "403", COOL_DOWN),
        (Answer(status=407), "data-centre", COOL_DOWN),
        (Answer(status=429), "429", COOL_DOWN),
        (Answer(status=429, headers={"Retry-After": "120"}), "429", timedelta(seconds=120)),
        (Answer(status=503, headers={"Retry-After": "600"}), "asked us to wait", timedelta(seconds=600)),
        (Answer(b"<title>Just a moment...</title>", 503), "challenge", COOL_DOWN),
        (Answer("<title>Доступ ограничен</title>".encode(), 404), "challenge", COOL_DOWN),
    ],
)
def test_a_refusal_suspends_the_platform_for_every_process(open_gateway, server, db, answer, reason, length):
    server.answer_in_turn(answer, Answer(b"fine"))
    for gateway in (open_gateway(), open_gateway()):
        with pytest.raises(Suspended, match=reason):
            gateway.get()
    assert (len(server.received), suspension_length(db)) == (1, length)
    resume_platform(db, "encar")
    assert gateway.get() == b"fine"


def test_a_suspension_ends_by_itself_unless_the_cool_down_is_zero(open_gateway, server, db):
    suspend_platform(db, "encar", "it answered 429", -1)
    assert suspended_platforms(db) == []
    server.answer_in_turn(Answer(status=403))
    with pytest.raises(Suspended, match="until the operator resumes it"):
        open_gateway(platform_cool_down_minutes=0).get()
    suspend_platform(db, "encar", "a later and shorter one", 5)
    assert (len(server.received), suspension_length(db)) == (1, None)


def test_a_reason_holds_no_secret_and_no_control_character(open_gateway, db, monkeypatch):
    monkeypatch.setenv("TAZZZ_ENCAR_QUERY", "sign=s3cr3t-signature")

    def read(_):
        raise Refusal("bad sign s3cr3t-signature\0\ud800")

    with pytest.raises(Suspended):
        open_gateway().send("encar", REQUEST, read)
    assert platform_state(db, "encar").reason == "bad sign …"


def test_a_redirect_is_followed_on_the_same_server_only(gateway, server, other_server):
    server.answer_in_turn(
        Answer(status=302, headers={"Location": "/b"}),
        Answer(status=302, headers={"Location": other_server.url}),
    )
    with pytest.raises(Suspended, match="another site"):
        gateway.get()
    assert (server.paths, other_server.received) == (["/encar/a", "/b"], [])


def test_passing_failures_are_retried_and_suspend_nothing(gateway, server, db):
    server.answer_in_turn(Answer(status=502), Answer(b"not HTTP", None), Answer(b"fine"), Answer(status=500))
    assert gateway.get() == b"fine"
    with pytest.raises(PlatformFailure, match="500") as raised:
        gateway.get()
    assert (raised.value.is_transient, len(server.received), suspended_platforms(db)) == (True, 6, [])


@pytest.mark.slow
def test_a_short_retry_after_holds_back_every_process(open_gateway, server, db, monkeypatch):
    monkeypatch.setattr("tazzz_assets.search.fetching.gateway.ATTEMPTS", 1)
    server.answer_in_turn(Answer(status=503, headers={"Retry-After": "1"}), Answer(b"fine"))
    started = time.monotonic()
    with pytest.raises(PlatformFailure):
        open_gateway().get()
    assert open_gateway().get() == b"fine"
    assert time.monotonic() - started >= 0.99


@pytest.mark.parametrize("ending", [Cancelled, Suspended])
def test_requests_that_wait_for_the_rate_leave_at_a_cancel_or_a_suspension(open_gateway, server, db, ending):
    gateway, cancel = open_gateway(platform_requests_per_second=0.01), threading.Event()
    gateway.get()
    with ThreadPoolExecutor(10) as pool:
        waits = [pool.submit(gateway.get, cancel=cancel) for _ in range(10)]
        eventually(lambda: db.execute("SELECT awaited_until FROM rate_limits").fetchone()[0])
        if ending is Cancelled:
            cancel.set()
        else:
            suspend_platform(db, "encar", "it answered 403", None)
        assert {type(each.exception(30)) for each in waits} == {ending}
    assert len(server.received) == 1


@pytest.mark.slow
def test_a_hundred_threads_need_one_connection_and_outlive_its_loss(gateway, server, db):
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    others += " AND backend_type = 'client backend'"
    server.socket.listen(128)
    everyone = threading.Barrier(101, timeout=60)
    server.answer = lambda _: Answer(b"%d %d" % (everyone.wait(), everyone.wait()))
    with ThreadPoolExecutor(100) as pool:
        replies = pool.map(lambda _: gateway.get(), range(100))
        everyone.wait()
        states = db.execute(f"SELECT state, pg_terminate_backend(pid, 10000) {others}").fetchall()
        everyone.wait()
        assert (len(list(replies)), states) == (100, [("idle", True)])
    server.answer_in_turn(Answer(b"fine"))
    assert gateway.get() == b"fine"


@pytest.mark.slow
def test_a_runs_page_goes_before_the_details_that_wait(open_gateway, server):
    details, pages = (
        open_gateway(platform_requests_per_second=10, is_for_pages=each) for each in (False, True)
    )
    cancel = threading.Event()
    with ThreadPoolExecutor(40) as pool:
        for _ in range(40):
            pool.submit(details.get, cancel=cancel)
        eventually(lambda: server.paths)
        pages.get("/page", priority=Priority.PAGE)
        cancel.set()
    assert server.paths.index("/encar/page") < 20


@pytest.mark.slow
def test_a_page_that_is_booked_already_keeps_to_a_retry_after(open_gateway, server, db, monkeypatch):
    monkeypatch.setattr("tazzz_assets.search.fetching.gateway.ATTEMPTS", 1)
    first, second = (open_gateway(platform_requests_per_second=1, is_for_pages=True) for _ in range(2))

    def answer(request):
        if request.path.endswith("/booked"):
            return Answer()
        eventually(
            lambda: db.execute("SELECT FROM rate_limits WHERE next_turn_at > now() + interval '1 s'").rowcount
        )
        return Answer(status=503, headers={"Retry-After": "2"})

    server.answer, started = answer, time.monotonic()
    with ThreadPoolExecutor(1) as thread:
        thread.submit(first.get)
        eventually(lambda: server.paths)
        second.get("/booked")
    assert time.monotonic() - started >= 2
