import pytest

from tazzz_assets.listings.codes import Drive, Fuel, Gearbox, Status
from tazzz_assets.platforms.adapter import Advert, PlatformReply
from tests.tazzz_assets.platforms.fetched import facts, listings, protocol, reply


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
