from tazzz_assets.listings.codes import Drive, Fuel, RecordKind
from tazzz_assets.platforms.adapter import Advert
from tests.tazzz_assets.platforms.fetched import facts, listings, protocol, reply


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
