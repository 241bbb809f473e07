import json

import pytest

from tazzz_assets.listings.codes import Drive, Fuel, Gearbox, Status
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.platforms.adapter import Advert, PlatformReply
from tazzz_assets.platforms.drom.adapter import DromAdapter
from tazzz_assets.platforms.drom.export import city_of, make_in_file_name
from tests.tazzz_assets.platforms.fetched import facts, listings, protocol, reply

LINKED_ROW = {
    "Name": "Продажа Land Rover Range Rover Sport, 2018 год в Казани",
    "Price": "5 100 000 ₽",
    "Engine": "дизель, 3.0 л",
    "Mileage": "88 500",
    "BodyType": "Неизвестно",
    "Transmission": "4WD",
    "City": "Татарстан",
    "Description": "Без ДТП.",
    "Link": "https://kazan.drom.ru/land_rover/range_rover_sport/123.html",
    "HorsePower": "306 л.с.",
    "Color": "синий",
    "GearBox": "АКПП",
    "SteeringWheelSide": "левый",
    "DocumentsOK": "Год не совпадает с ПТС",
    "OwnersCounter": "2 записи о регистрации",
    "CarIsWanted": "Не числится в розыске",
    "CarIsBusted": "Неизвестно",
}
ONE_MAKE_ROW = {
    "body": "седан",
    "color": "белый",
    "fuel": "бензин",
    "model_date": "2017.0",
    "name": "2.0 AT Стандарт",
    "doors": "4.0",
    "production_date": "2020.0",
    "transmission": "автомат",
    "engine_displacement": "2.0",
    "engine_power": "150.0",
    "mileage": "",
    "features": "['Люк', \"Диски 17'\"]",
    "drive_type": "передний",
    "wheel": "правый",
    "owners": "1.0",
    "price": "2400000.0",
    "model": "Camry",
}


def parse(row, file_name="export_toyota.csv", **changes):
    row = row | changes
    return DromAdapter().row_parser(list(row), file_name)(row)


def test_a_linked_row_gives_its_facts():
    car = parse(LINKED_ROW)
    assert (car.source_id, car.make_original, car.model_original) == (
        "123",
        "Land Rover",
        "Range Rover Sport",
    )
    assert (car.year, car.mileage_km, car.price_amount, car.owners_count) == (2018, 88_500, 5_100_000, 2)
    assert (car.fuel, car.displacement_cc, car.gearbox, car.drive) == ("diesel", 3000, "automatic", "all")
    assert (car.city, car.body_type) == ("Казань", None)
    checks = [(finding.item, finding.is_defect) for finding in car.diagnosis.findings]
    assert checks == [("Документы", True), ("Розыск", False)]


@pytest.mark.parametrize(
    ("place", "slug", "city"),
    [
        ("Москве", "moscow", "Москва"),
        ("Одинцове", "odintsovo", "Одинцово"),
        ("Коломне", "kolomna", "Коломна"),
        ("Подольске", "podolsk", "Подольск"),
        ("Химках", "khimki", "Химки"),
        ("Люберцах", "lyubertsy", "Люберцы"),
        ("Сочи", "sochi", "Сочи"),
        ("Сергиевом Посаде", "sergiev-posad", "Москва и МО"),
        ("Ярославле", "yaroslavl", "Москва и МО"),
    ],
)
def test_a_city_is_put_in_the_nominative_or_gives_way_to_its_region(place, slug, city):
    assert city_of(place, slug, region="Москва и МО") == city


def test_a_one_make_row_gives_its_facts():
    car = parse(ONE_MAKE_ROW)
    assert (car.make_original, car.year, car.model_year, car.mileage_km) == ("Toyota", 2020, None, None)
    assert (car.options, car.steering_side, car.doors_count) == (["Люк", "Диски 17'"], "right", 4)


def test_an_electric_car_with_an_engine_is_a_range_extender():
    car = parse(ONE_MAKE_ROW, fuel="электро", engine_displacement="0.6")
    assert (car.fuel, car.hybrid_kind, car.displacement_cc) == ("hybrid", "range_extender", 600)


@pytest.mark.parametrize(
    ("file_name", "make"),
    [
        ("Копия export_BMW (2).xlsx", "BMW"),
        ("land-rover2024.csv", "Land Rover"),
        ("выгрузка ВАЗ.csv", "Lada"),
        ("export_final.csv", None),
        ("audi_vs_bmw.csv", None),
        ("audi/export.csv", None),
    ],
)
def test_only_one_known_make_in_a_file_name_counts(file_name, make):
    assert make_in_file_name(file_name) == make


def test_a_file_without_a_make_is_reported_and_keeps_its_ids(capsys):
    car = parse(ONE_MAKE_ROW, "data.csv", engine_displacement="2", price="2400000")
    logs = map(json.loads, capsys.readouterr().err.splitlines())
    assert (car.make_original, car.source_id) == (None, "row-caa038bff33028459fcb")
    assert car.source_id == parse(ONE_MAKE_ROW).source_id
    assert [(entry["level"], entry["file"]) for entry in logs] == [("warning", "data.csv")]


def test_a_make_column_is_believed_over_the_file_name():
    assert parse(ONE_MAKE_ROW, make="Daihatsu").make_original == "Daihatsu"


@pytest.mark.parametrize(
    ("row", "changes", "cause"),
    [
        (LINKED_ROW, {"Link": "https://cars.test/1.html"}, "not a Drom advert"),
        (LINKED_ROW, {"Name": "Продажа"}, "no car and year"),
        (ONE_MAKE_ROW, {"model": ""}, "no model"),
    ],
)
def test_a_wrong_row_names_its_cause(row, changes, cause):
    with pytest.raises(BadListing, match=cause):
        parse(row, **changes)


def test_a_plain_table_is_not_claimed():
    headings = ["make", "model", "body", "color", "fuel", "transmission", "mileage", "owners", "price"]
    assert DromAdapter().row_parser(headings, "export_bmw.csv") is None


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
