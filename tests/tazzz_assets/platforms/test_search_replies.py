"""Replies written here, after what public clients read. Recorded ones are in test_search_recordings."""

import json

import pytest

from resources.parsing import PastLimit
from tazzz_assets.listings.codes import Drive, Fuel, Gearbox, RecordKind, Status
from tazzz_assets.listings.errors import AdvertClosed, BadFile, Refusal, UnknownReply
from tazzz_assets.platforms.adapter import Advert, PlatformReply
from tests.tazzz_assets.platforms.fetched import facts, listings, protocol, reply


def stream(data):
    text = json.dumps(data, separators=(",", ":"))
    return "".join(
        f"<script>self.__next_f.push({json.dumps([1, part])})</script>" for part in (text[:9], text[9:])
    )


EMPTY_RESULTS = {
    "encar": {"Count": 0, "SearchResults": []},
    "kbchachacha": '<div class="cs-list02"></div>',
    "che168": {"returncode": 0, "message": "成功", "result": {"totalcount": 0, "carlist": []}},
    "dongchedi": {"status": 0, "data": {"has_more": False, "total": 0, "search_sh_sku_info_list": None}},
    "mobile_de": stream({"searchResults": {"numResultsTotal": 0, "listings": []}}),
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


def test_dongchedi_leaves_out_what_is_in_its_own_font():
    row = {"sku_id": 7, "title": "宝马3系 2022款 325Li", "brand_name": "宝马", "series_name": "宝马3系"}
    row |= {"sh_price": "\ue463\ue439.\ue411\ue40a", "sub_title": "\ue463\ue525 | \ue411\ue40a\ue492\ue4a8"}
    answer = {"status": 0, "data": {"has_more": True, "total": 99, "search_sh_sku_info_list": [row, row]}}
    page = protocol("dongchedi").read_page(reply(answer), 1)
    (car,) = listings(page.records)
    assert (car.source_id, car.price_amount, car.mileage_km, page.has_more) == ("7", None, None, True)


def avito_card(advert_id, title, parameters=""):
    return f"""<div data-marker="item" data-item-id="{advert_id}"><img src="https://1.img.avito.st/a">
        <a data-marker="item-title" href="//other.test/omsk/avtomobili/car_{advert_id}?x"><h3>{title}</h3></a>
        <meta itemprop="price" content="1199000">
        <p data-marker="item-specific-params">{parameters}</p></div>"""


def test_avito_search_page():
    sorento = avito_card(
        7,
        "KIA Sorento 2.4 AT, 2012, 93\xa0000 км",
        "93 000 км, 2.4 AT (175 л.с.), внедорожник, полный, бензин",
    )
    others = [
        "Land Rover Range Rover 4.4 AT, 2020",
        "Tesla Model 3 AT, 2021, 900 км",
        "ВАЗ (LADA) 2107 1.6 MT, 2005",
    ]
    cards = sorento * 2 + "".join(avito_card(*each) for each in enumerate(others, 8))
    more = '<span data-marker="page-title/count">1\xa0234</span>'
    more += '<a data-marker="pagination-button/nextPage" href="?p=2">'
    page = protocol("avito").read_page(reply(cards + more), 1)
    first, *rest = listings(page.records)
    expected = {
        "make_original": "KIA",
        "model_original": "Sorento",
        "year": 2012,
        "mileage_km": 93_000,
        "power_hp": 175,
        "displacement_cc": 2400,
        "fuel": Fuel.PETROL,
        "drive": Drive.ALL,
        "price_amount": 1_199_000,
        "site_url": "https://www.avito.ru/omsk/avtomobili/car_7",
    }
    assert facts(first, expected) == expected
    assert [(car.make_original, car.model_original, car.mileage_km) for car in rest] == [
        ("Land Rover", "Range Rover", None),
        ("Tesla", "Model 3", 900),
        ("ВАЗ (LADA)", "2107", None),
    ]
    assert (page.has_more, page.total) == (True, 1234)
    assert not protocol("avito").read_page(reply(cards), 2).has_more


def test_avito_desktop_advert():
    html = """<h1 data-marker="item-view/title-info">Toyota Camry 2.5 AT, 2020, 45 000 км</h1>
        <span data-marker="item-view/item-id">№ 7</span>
        <span data-marker="item-view/item-price" content="2500000">2 500 000 ₽</span>
        <div data-marker="image-frame/image-wrapper"><img src="https://1.img.avito.st/a"></div>
        <ul data-marker="item-view/item-params"><li><span>Тип двигателя: </span>Бензин</li>
        <li>Модификация: 2.5 AT (181 л.с.)</li><li>Владельцев по ПТС: 4+</li></ul>
        <div itemprop="address">Омская обл., Омск, ул. Мира</div>
        <div data-marker="item-view/item-description"><p>Один хозяин.</p><p>Торг.</p></div>"""
    (car,) = listings(protocol("avito").read_details(reply(html), Advert("7")).records)
    expected = {
        "source_id": "7",
        "kind": RecordKind.DETAIL,
        "price_amount": 2_500_000,
        "power_hp": 181,
        "fuel": Fuel.PETROL,
        "owners_count": 4,
        "city": "Омск",
        "description": "Один хозяин.\nТорг.",
        "photos": ["https://1.img.avito.st/a"],
    }
    assert facts(car, expected) == expected


def drom_card(advert_id, mark=""):
    labels = ("3.0 л (340 л.с.),", "дизель,", "АКПП,", "4WD,", "45 тыс. км")
    return f"""<div data-ftid="bulls-list_bull"><span {mark}></span>
        <a data-ftid="bull_title" href="https://omsk.drom.ru/land_rover/defender/{advert_id}.html">
        <style>a{{}}</style>Land Rover Defender, 2022</a><span data-ftid="bull_price">7\xa0490\xa0000</span>
        {"".join(f'<span data-ftid="bull_description-item">{label}</span>' for label in labels)}</div>"""


@pytest.mark.parametrize(
    ("encoding", "content_type"),
    [
        ("cp1251", "text/html; charset=windows-1251"),
        ("cp1251", ""),
        ("utf-8-sig", "text/html; charset=windows-1251"),
    ],
)
def test_drom_search_page(encoding, content_type):
    html = drom_card(7) * 2 + drom_card(8, 'data-crossed-bull="true"')
    html += '<a data-ftid="component_pagination-item-next" href="page2/"></a>'
    page = protocol("drom").read_page(PlatformReply(html.encode(encoding), content_type), 1)
    (car,) = listings(page.records)
    expected = {
        "source_id": "7",
        "make_original": "Land Rover",
        "model_original": "Defender",
        "year": 2022,
        "power_hp": 340,
        "displacement_cc": 3000,
        "fuel": Fuel.DIESEL,
        "gearbox": Gearbox.AUTOMATIC,
        "drive": Drive.ALL,
        "mileage_km": 45_000,
        "price_amount": 7_490_000,
    }
    assert facts(car, expected) == expected
    assert page.has_more


@pytest.mark.parametrize(
    ("mark", "status"), [("", Status.ACTIVE), ('<p data-ftid="bull-page_bull-sold"></p>', Status.SOLD)]
)
def test_drom_advert(mark, status):
    table = {
        "engine": "бензин, 4.4 л",
        "power": "530 л.с., <button>налог</button>",
        "mileage": "12 300 км, без пробега по РФ",
    }
    rows = "".join(
        f'<tr data-ftid="specification-{k}"><td data-ftid="value">{v}</td></tr>' for k, v in table.items()
    )
    html = f"""<a href="https://omsk.drom.ru/kia/rio/9.html"></a>
        <h1>Продажа BMW X7, 2022 год в Москве</h1>{mark}
        <div data-ftid="bulletin-price">17 490 000 ₽</div><table>{rows}</table>
        <div data-ftid="info-full"><span data-ftid="value">Один хозяин.<br>Торг.</span></div>
        <div data-ftid="city"><span data-ftid="value">Химки, Московская область</span></div>
        <div data-ftid="bull-page_bull-gallery_thumbnails"><a href="https://s1.auto.drom.ru/1.jpg"></a></div>"""
    advert = Advert("7", None, "https://moscow.drom.ru/bmw/x7/7.html")
    (car,) = listings(protocol("drom").read_details(reply(html), advert).records)
    expected = {
        "source_id": "7",
        "status": status,
        "power_hp": 530,
        "displacement_cc": 4400,
        "mileage_km": 12_300,
        "price_amount": 17_490_000,
        "city": "Химки",
        "description": "Один хозяин.\nТорг.",
        "photos": ["https://s1.auto.drom.ru/1.jpg"],
    }
    assert facts(car, expected) == expected


def test_mobile_de_advert_is_picked_from_among_the_others_on_its_page():
    values = {"firstRegistration": "03/2019", "mileage": "140.000\xa0km", "power": "110\xa0kW\xa0(150\xa0PS)"}
    advert = {
        "id": 7,
        "title": "Mazda CX-5 Sports-Line",
        "make": {"localized": "Mazda"},
        "model": {"localized": "CX-5"},
        "price": {"grs": {"amount": 16990, "currency": "EUR"}},
        "contact": {"address2": "NL-1011 Amsterdam"},
        "attributes": [
            {"tag": tag, "value": value} for tag, value in (values | {"fuel": ["Diesel"]}).items()
        ],
    }
    html = stream([{"listing": {"id": 7}}, {"listing": advert | {"id": 8, "more": 1}}, {"listing": advert}])
    html += '<ul data-testid="vip-features-list"><li>ABS</li></ul>'
    (car,) = listings(protocol("mobile_de").read_details(reply(html), Advert("7")).records)
    expected = {
        "source_id": "7",
        "kind": RecordKind.DETAIL,
        "year": 2019,
        "mileage_km": 140_000,
        "power_hp": 150,
        "fuel": Fuel.DIESEL,
        "price_amount": 16_990,
        "country": "NL",
        "options": ["ABS"],
    }
    assert facts(car, expected) == expected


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
