import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from infra.demo.standins import state
from infra.demo.standins.server import in_process, in_thread
from infra.demo.standins.sites import Route, SiteResponse, StandInSite, Stock
from tests.fixtures.processes import eventually

SEARCH = "/search/car/list/general"


@pytest.fixture
def get(standins, http):
    return lambda path=SEARCH, **options: http.get(standins.base_url("encar") + path, **options)


def test_a_fault_has_its_platform_its_kind_and_its_count(standins, get, http):
    detail = f"/v1/readside/vehicle/{standins.advert_ids('encar')[0]}"
    standins.behave("encar", fault="503", fault_on="detail", fault_after=1, fault_times=2)
    assert [get(path).status_code for path in [detail, SEARCH, *[detail] * 3]] == [200, 200, 503, 503, 200]
    standins.behave("encar", fault="429", retry_after_seconds=7)
    assert (get().status_code, get().headers["retry-after"]) == (429, "7")
    assert http.get(standins.base_url("che168") + "/api/v11/search").status_code == 200


def test_a_truncated_reply_breaks_off(standins, get):
    standins.behave("encar", fault="truncated")
    with pytest.raises(httpx.RemoteProtocolError):
        get()


def test_a_hanging_request_is_answered_once_the_fault_is_lifted(standins, get):
    standins.behave("encar", fault="hang")
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(get)
        eventually(lambda: standins.traffic("encar").in_flight)
        assert standins.requests("encar")[0].status is None
        standins.behave("encar")
        assert reply.result().json()["Count"] > 0


def test_hundreds_wait_at_once_and_are_forgotten_when_they_leave(standins):
    standins.behave("encar", fault="hang")
    with ExitStack() as connections:
        for _ in range(300):
            connection = connections.enter_context(socket.create_connection(("127.0.0.1", standins.port)))
            connection.sendall(f"GET /encar{SEARCH} HTTP/1.1\r\nHost: stand-in\r\n\r\n".encode())
        eventually(lambda: standins.traffic("encar").in_flight == 300)
    eventually(lambda: standins.traffic("encar").in_flight == 0)
    assert standins.traffic("encar").most_in_flight == 300


def test_a_real_cars_id_is_never_reported_gone(get):
    assert get("/v1/readside/vehicle/42316046").status_code == 400
    assert get("/v1/readside/vehicle/990000099999").status_code == 404


def test_bad_input_is_refused_with_its_cause(standins, get):
    assert get(params={"sr": "|ModifiedDate|-1|20"}).status_code == 400
    with pytest.raises(ValueError, match="unknown name 'ebay'; use one of encar"):
        standins.behave("ebay")
    with pytest.raises(ValueError, match="latency_seconds"):
        standins.behave("encar", latency_seconds=-1)
    with pytest.raises(ValueError, match="has no advert 5"):
        standins.set_advert("encar", "5", "sold")


def test_another_site_is_logged_too_and_the_log_is_bounded(http, monkeypatch):
    monkeypatch.setattr(state, "LOG_LENGTH", 2)
    site = StandInSite([Route("/feed", lambda request: SiteResponse(request.base_url.encode()))])
    with in_thread(Stock(count=0), {"news": site}) as stand_ins:
        for page in range(3):
            assert http.get(f"{stand_ins.url}/news/feed?p={page}").text == stand_ins.base_url("news")
        assert [each.target for each in stand_ins.requests("news")] == ["/feed?p=1", "/feed?p=2"]
        assert stand_ins.traffic("news").counts == {"other": 3}


@pytest.mark.slow
def test_another_process_serves_the_same_cars_after_its_latency(standins, get, http):
    with in_process(latency_seconds=0.05) as theirs:
        [advert] = theirs.stock("encar", count=1, seed=9)
        assert standins.stock("encar", count=1, seed=9) == [advert]
        path = f"/v1/readside/vehicle/{advert}"
        assert http.get(theirs.base_url("encar") + path).content == get(path).content
        [logged] = theirs.requests()
    assert (logged.platform, logged.kind, logged.advert_id, logged.status) == ("encar", "detail", advert, 200)
    assert logged.answered_at - logged.received_at >= 0.04
