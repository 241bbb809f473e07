"""Every protocol's readers, on recorded replies and on ones written after what public clients read."""

import pytest

from resources.parsing import PastLimit
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.errors import AdvertClosed, BadFile, Refusal, UnknownReply
from tazzz_assets.platforms.adapter import Advert, PlatformReply
from tests.tazzz_assets.platforms.fetched import listings, next_js_stream, protocol, reply

EMPTY_RESULTS = {
    "encar": {"Count": 0, "SearchResults": []},
    "kbchachacha": '<div class="cs-list02"></div>',
    "che168": {"returncode": 0, "message": "成功", "result": {"totalcount": 0, "carlist": []}},
    "dongchedi": {"status": 0, "data": {"has_more": False, "total": 0, "search_sh_sku_info_list": None}},
    "mobile_de": next_js_stream({"searchResults": {"numResultsTotal": 0, "listings": []}}),
    "avito": '<span data-marker="page-title/count">0</span><div data-marker="item" data-item-id="1"></div>',
    "drom": '<div data-bulletin-list="true"></div>',
}
NOT_DATA = [
    "",
    "Forbidden",
    "{}",
    "[]",
    '{"returncode": 2, "status": 1, "message": "签名错误"}',
    "<html><script>challenge()</script></html>",
    "<title>Доступ ограничен: проблема с IP</title>",
    "<p>로봇 여부 확인 중</p>",
    '<span data-marker="page-title/count">12</span>',
    '<div class="cs-list02" data-bulletin-list><a href="https://omsk.drom.ru/a/b/1.html?carSeq=1">',
    '<script id="__NEXT_DATA__">{"props": {"pageProps": {"skuDetail": null}}}</script>',
    '<body><script>t = "Dieses Fahrzeug ist nicht mehr verfügbar"</script></body>',
]


@pytest.mark.parametrize("code", EMPTY_RESULTS)
def test_an_empty_result_is_no_refusal(code):
    page = protocol(code).read_page(reply(EMPTY_RESULTS[code]), 1)
    assert (page.records.items, page.has_more) == ([], False)


@pytest.mark.parametrize("code", EMPTY_RESULTS)
def test_a_reply_without_data_is_never_no_cars_or_sold(code):
    for body in [*map(reply, NOT_DATA), PlatformReply(bytes(range(256)), "text/html; charset=nonsense")]:
        with pytest.raises(Refusal):
            protocol(code).read_page(body, 1)
        with pytest.raises(Refusal):
            protocol(code).read_details(body, Advert("7"))


@pytest.mark.parametrize(
    ("body", "fault"),
    [('{"Count": 9, "SearchResults": [{"Id"', BadFile), ("[" * 100_000, PastLimit)],
    ids=["cut", "deep"],
)
def test_damaged_json_is_a_fault_and_no_refusal(body, fault):
    with pytest.raises(fault):
        protocol("encar").read_page(reply(body), 1)


@pytest.mark.parametrize(
    ("code", "body"),
    [
        ("che168", {"returncode": 2049005, "message": "车源已售出"}),
        ("mobile_de", "<h1>Dieses Fahrzeug ist nicht mehr verfügbar</h1>"),
        ("avito", '<div data-marker="item-view/closed-warning">Объявление снято с публикации</div>'),
        ("drom", '<div data-ftid="bull-page_bull-withdrawn"></div>'),
    ],
)
def test_a_page_that_says_so_closes_its_advert(code, body):
    with pytest.raises(AdvertClosed):
        protocol(code).read_details(reply(body), Advert("7"))


@pytest.mark.parametrize(
    ("page", "kind"),
    [
        ("<title>Трактор</title><p>Продам трактор", UnknownReply),
        ("<title>Just a moment...</title><p>Wait", Refusal),
        ("<body><script>challenge()</script><noscript>Turn scripts on</noscript>", Refusal),
    ],
)
def test_an_odd_advert_is_told_from_a_challenge(page, kind):
    with pytest.raises(Refusal) as raised:
        protocol("avito").read_details(reply(page), Advert("7"))
    assert raised.type is kind


@pytest.fixture
def folder(shared_data):
    return shared_data / "listings"


@pytest.mark.parametrize(
    ("name", "page", "count", "has_more"),
    [
        ("encar/search/general_001.json", 1, 50, True),
        ("encar/search/general_014.json", 14, 20, False),
        ("kbchachacha/search/default.html", 10, 40, True),
        ("kbchachacha/search/filtered.html", 1, 39, True),
        ("kbchachacha/search/filtered.html", 2, 39, False),
        ("che168/search/all_page_001.json", 1, 10, True),
        ("che168/search/series_page_001.json", 441, 10, False),
        ("dongchedi/search_processed.json", 1, 80, True),
        ("mobile_de/search/page_001.html", 1, 20, True),
    ],
)
def test_a_search_page_gives_each_advert_once(folder, name, page, count, has_more):
    found = protocol(name.partition("/")[0]).read_page(PlatformReply((folder / name).read_bytes()), page)
    assert (len(listings(found.records)), found.has_more) == (count, has_more)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("kbchachacha", "27069369.html"),
        ("che168", "56913158.json"),
        ("dongchedi", "18566976.html"),
        ("avito", "2010446485.html"),
    ],
)
def test_a_detail_gives_its_car_with_a_price(folder, code, name):
    advert = Advert(name.partition(".")[0])
    details = protocol(code).read_details(
        PlatformReply((folder / code / "detail" / name).read_bytes()), advert
    )
    (car,) = listings(details.records)
    assert (car.source_id, car.kind) == (advert.source_id, RecordKind.DETAIL)
    assert car.price_amount > 0


@pytest.mark.parametrize("name", ["error_page.html", "empty_page.html"])
def test_che168s_error_pages_are_refusals(folder, name):
    with pytest.raises(Refusal):
        protocol("che168").read_details(
            PlatformReply((folder / "che168/refusal" / name).read_bytes()), Advert("7")
        )
