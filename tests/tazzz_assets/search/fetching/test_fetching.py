import json
from collections import Counter
from urllib.parse import parse_qs, urlsplit

import pytest

from tazzz_assets.platforms.adapter import Advert, SearchTerms
from tazzz_assets.search.fetching.errors import Gone, PlatformFailure, Suspended
from tazzz_assets.search.fetching.listings import fetch_details, fetch_page
from tests.fixtures.servers import Answer

ABSENT = Answer(status=404)
REALLY_GONE = {"42014796", "42028114", "42047161", "42057158", "42173891", "42180994", "42181099"}


@pytest.fixture
def encar(shared_data):
    return shared_data / "listings" / "encar"


@pytest.fixture
def detail(encar):
    return Answer((encar / "detail" / "39008561.json").read_bytes())


def test_the_recorded_encar_exchanges_replay_through_the_real_adapter(gateway, server, encar):
    pages = sorted(encar.glob("search/derived_*.json"))
    rows = [row for page in pages for row in json.loads(page.read_bytes())["SearchResults"]]
    exchanges = [json.loads(line) for line in (encar / "exchanges.jsonl").read_text().splitlines()]
    recorded = {urlsplit(each["url"]).path: each for each in exchanges}

    def replay(request):
        url = urlsplit(request.path.removeprefix("/encar"))
        if url.path.startswith("/search/"):
            offset, limit = map(int, parse_qs(url.query)["sr"][0].split("|")[2:])
            return Answer(json.dumps({"Count": len(rows), "SearchResults": rows[offset:][:limit]}).encode())
        # Four details were kept without their line.
        unlisted = f"detail/{url.path.removeprefix('/v1/readside/vehicle/')}.json"
        path = encar / (recorded.get(url.path, {}).get("file") or unlisted)
        return Answer(path.read_bytes()) if path.is_file() else ABSENT

    server.answer = replay
    first, last = (fetch_page(gateway, "encar", SearchTerms(), page) for page in (1, 2))
    assert (first.has_more, last.has_more, last.total, first.rejected + last.rejected) == (
        True,
        False,
        95,
        [],
    )
    gone, details = set(), []
    for row in first.listings + last.listings:
        try:
            fetched = fetch_details(gateway, "encar", Advert.of(row))
        except Gone:
            gone.update(row.advert_ids)
            continue
        assert (fetched.rejected, fetched.missed_reports) == ([], ())
        assert {each.source_id for each in fetched.listings} == {row.source_id}
        details += fetched.listings
    kinds = Counter(each.kind for each in details)
    assert kinds == {"detail": 88, "accident_record": 76, "inspection": 69, "diagnosis": 8}
    assert gone == REALLY_GONE
    assert all(each.raw for each in details)


def test_a_car_is_gone_only_when_every_advert_of_it_is(gateway, server):
    advert = Advert("11111111", ["11111111", "22222222"])
    server.answer = lambda request: Answer(status=500) if request.path.endswith("1") else ABSENT
    with pytest.raises(PlatformFailure, match="500"):
        fetch_details(gateway, "encar", advert)
    server.answer_in_turn(ABSENT, Answer(status=410))
    with pytest.raises(Gone):
        fetch_details(gateway, "encar", advert)


def test_a_car_that_cannot_be_asked_for_is_not_gone(gateway, server):
    with pytest.raises(PlatformFailure, match="no id"):
        fetch_details(gateway, "encar", Advert("row-of-an-export"))
    assert server.received == []


@pytest.mark.parametrize(("status", "is_missed"), [(404, False), (500, True), (403, True)])
def test_a_report_that_fails_does_not_cost_the_advert(gateway, server, detail, status, is_missed):
    server.answer_in_turn(detail, Answer(status=status))
    fetched = fetch_details(gateway, "encar", Advert("39008561"))
    assert len(server.received) > 1
    assert (len(fetched.listings), bool(fetched.missed_reports)) == (1, is_missed)


@pytest.mark.parametrize(
    "fetch",
    [
        lambda gateway: fetch_page(gateway, "encar", SearchTerms(), 1),
        lambda gateway: fetch_details(gateway, "encar", Advert("11111111")),
    ],
)
def test_a_challenge_page_is_neither_no_cars_nor_sold(gateway, server, fetch):
    server.answer_in_turn(Answer(b"<html><title>Are you a robot?</title></html>"))
    with pytest.raises(Suspended):
        fetch(gateway)


def test_a_page_that_is_missing_or_cut_short_is_a_failure_and_not_no_cars(gateway, server):
    server.answer_in_turn(
        ABSENT, Answer(b'{"Count": 5, "SearchRes'), Answer(b'{"Count": 0, "SearchResults": []}')
    )
    with pytest.raises(PlatformFailure, match="404"):
        fetch_page(gateway, "encar", SearchTerms(), 1)
    assert fetch_page(gateway, "encar", SearchTerms(), 1) == ([], [], False, 0)


def test_a_bad_row_costs_only_itself(gateway, server, encar):
    page = json.loads((encar / "search" / "derived_001.json").read_bytes())
    page["SearchResults"][3] = {"Id": "no id"}
    server.answer_in_turn(Answer(json.dumps(page).encode()))
    fetched = fetch_page(gateway, "encar", SearchTerms(), 1)
    assert (len(fetched.listings), [each.line for each in fetched.rejected]) == (19, [4])


@pytest.mark.parametrize("rows", [[], [{"Id": "no id"}]])
def test_results_of_which_none_can_be_read_are_a_failure_and_not_no_cars(gateway, server, rows):
    server.answer_in_turn(Answer(json.dumps({"Count": 1, "SearchResults": rows}).encode()))
    with pytest.raises(PlatformFailure, match="none could be read"):
        fetch_page(gateway, "encar", SearchTerms(), 1)


def test_another_cars_advert_is_a_failure_and_not_a_sale(gateway, server, detail):
    server.answer_in_turn(detail)
    with pytest.raises(PlatformFailure, match="another car"):
        fetch_details(gateway, "encar", Advert("11111111"))


def test_an_odd_advert_costs_only_itself_but_five_in_a_row_suspend(gateway, server, detail):
    def fetch_odd(*advert_ids):
        server.answer_in_turn(Answer(b'{"kind": "truck"}'))
        for advert_id in advert_ids:
            with pytest.raises(PlatformFailure, match="expected advert"):
                fetch_details(gateway, "encar", Advert(advert_id))

    fetch_odd(*"111234")
    server.answer_in_turn(detail, ABSENT)
    assert fetch_details(gateway, "encar", Advert("39008561")).listings
    fetch_odd(*"5678")
    with pytest.raises(Suspended):
        fetch_details(gateway, "encar", Advert("9"))


def test_an_odd_page_of_results_suspends_at_once(gateway, server):
    server.answer_in_turn(Answer(b'{"kind": "truck"}'))
    with pytest.raises(Suspended):
        fetch_page(gateway, "encar", SearchTerms(), 1)
