import json

import pytest

from tazzz_assets.listings.errors import BadFile, BadListing, NoListings, Refusal
from tazzz_assets.listings.model import Finding
from tazzz_assets.platforms.adapter import Document
from tazzz_assets.platforms.dongchedi import parsing
from tazzz_assets.platforms.dongchedi.adapter import DongchediAdapter
from tests.tazzz_assets.platforms import chinese_checks as checks
from tests.tazzz_assets.platforms.chinese_checks import assert_has
from tests.tazzz_assets.platforms.fetched import listings, protocol, reply

ADAPTER = DongchediAdapter()
SEARCH_ROW = {
    "sku_id": 11,
    "title": "速腾 2019款 200TSI 手动舒适型",
    "brand_name": "大众",
    "series_name": "速腾",
    "car_id": 500,
    "car_year": 2019,
    "sh_price": "6.35 mln youan",
    "sub_title": "2019年 | 5.1万公里",
    "car_source_city_name": "武汉",
    "transfer_cnt": 1,
    "shop_id": "3",
    "image": "http://img.example/a.jpg",
}
EXPORT_ROW = {
    "name": "速腾 2019款 200TSI 手动舒适型",
    "year": 2019,
    "brand": "大众",
    "series": "速腾",
    "mileage": "5.1万公里",
    "location": "武汉",
    "transfer": 0,
    "price": "6.35万",
    "price_val": 6.35,
    "detail_url": "https://www.dongchedi.com/usedcar/22",
}
INSPECTED_GROUPS = [
    {"group_name": "事故检测排查", "item_list": [{"name": "后围板", "desc": "变形", "status": 1}]},
    {"group_name": "泡水检测", "item_list": [{"name": "座椅", "desc": "", "status": 0}]},
]
DETAIL = {
    "sku_id": "33",
    "title": "速腾 2019款 280TSI DSG豪华型",
    "sh_price": "\ue001.\ue002",
    "source_sh_price": 7_250_000,
    "important_text": "2020年上牌 | 5.1万公里 | 武汉车源",
    "car_info": {"brand_name": "大众", "series_name": "速腾", "car_id": 501, "body_color": "白色"},
    "other_params": [{"name": "过户次数", "value": "2次"}, {"name": "上牌时间", "value": "2020年11月"}],
    "car_config_overview": {
        "manipulation": {"driver_form": "前置前驱"},
        "new_energy_power": {"fuel_form": "-", "horsepower": "-"},
        "power": {
            "capacity": "1.4T",
            "fuel_form": "汽油",
            "horsepower": "150马力",
            "gearbox_description": "7挡双离合",
        },
    },
    "head_images": ["https://img.example/a.jpg?x-expires=1"],
    "high_light_config": [{"name": "倒车影像"}],
    "sh_car_desc": "一\n二",
    "report": {
        "overview": [{"name": "电气", "overview": "正常"}],
        "report_list": [{"group": INSPECTED_GROUPS}],
    },
}


def page(props):
    return f'<html><script id="__NEXT_DATA__">{json.dumps({"props": {"pageProps": props}})}</script></html>'


def search(rows, status=0):
    return checks.read_json(ADAPTER, {"data": {"search_sh_sku_info_list": rows}, "status": status})


def test_search_row():
    (car,) = search([SEARCH_ROW])
    assert_has(car, kind="search", source_id="11", make_original="大众", model_original="速腾", year=None)
    assert_has(car, model_year=2019, config_car_id=500, price_amount=63_500, mileage_km=51_000)
    assert_has(car, gearbox="manual", owners_count=2, photos=["https://img.example/a.jpg"], raw=b"")
    assert_has(car, seller_kind="dealer", site_url="https://www.dongchedi.com/usedcar/11")


def test_values_in_the_obfuscation_font_are_left_out():
    hidden = {"sh_price": "6.\ue001\ue002", "sub_title": "\ue003.1万公里", "car_source_city_name": "\ue004汉"}
    assert_has(
        search([SEARCH_ROW | hidden])[0], price_kind=None, price_amount=None, mileage_km=None, city=None
    )
    (car,) = checks.read_json(ADAPTER, [EXPORT_ROW | {"price": "1\ue001.35万", "price_val": 1.0}])
    assert_has(car, price_amount=None, mileage_km=51_000)


def test_export_reads_the_same_as_json_and_as_a_table():
    (car,) = checks.read_json(ADAPTER, [EXPORT_ROW])
    assert_has(car, source_id="22", year=None, model_year=2019, price_amount=63_500, owners_count=1)
    parse = ADAPTER.row_parser(list(EXPORT_ROW), "any")
    assert parse({key: str(value) for key, value in EXPORT_ROW.items()}) == car


def test_a_bad_first_row_costs_only_itself():
    records = ADAPTER.read_document(Document("any", json.dumps([{"name": "速腾"}, EXPORT_ROW])))
    with pytest.raises(BadListing, match="detail_url"):
        records.parse(records.items[0])
    assert records.parse(records.items[1]).source_id == "22"


def test_detail():
    (car,) = checks.read_text(ADAPTER, page({"skuDetail": DETAIL}))
    assert_has(car, kind="detail", source_id="33", config_car_id=501, trim="280TSI DSG豪华型")
    assert_has(car, year=2020, month=11, model_year=2019, mileage_km=51_000, price_amount=72_500)
    assert_has(car, fuel="petrol", displacement_cc=1400, power_hp=150, gearbox="robot", drive="front")
    assert_has(car, color="白色", city="武汉", owners_count=3, options=["倒车影像"], description="一\n二")
    assert_has(
        car.diagnosis,
        has_accident=None,
        has_flood_damage=False,
        comment="电气: 正常",
        findings=[Finding("事故检测排查", "后围板", "变形", True), Finding("泡水检测", "座椅", "未见异常")],
    )


@pytest.mark.parametrize(
    ("parse", "record"),
    [
        (parsing.parse_search_row, SEARCH_ROW),
        (parsing.parse_export_row, EXPORT_ROW),
        (parsing.parse_detail, DETAIL),
    ],
)
def test_mutated_records_are_read_or_rejected(parse, record):
    checks.assert_mutations_are_read_or_rejected(lambda records: parse(*records), [record])


@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        (page({"rawData": {"car_info": []}}), NoListings, "spec sheet"),
        (page({"skuDetail": None}), NoListings, "without its advert"),
        (page({"skuDetail": DETAIL})[:200], BadFile, "cut short"),
    ],
    ids=["spec sheet", "no advert", "cut short"],
)
def test_a_page_without_a_car_says_why(text, error, cause):
    with pytest.raises(error, match=cause):
        checks.read_text(ADAPTER, text)


def test_an_error_status_is_a_refusal_and_an_empty_page_is_not():
    assert search(None) == []
    with pytest.raises(Refusal, match="status 7"):
        search(None, status=7)


def test_other_documents_and_tables_are_left_alone():
    for text in ("", "[]", '[{"name": "x", "price": 1}]', '{"data": []}', page({"car_info": {}})):
        assert checks.read_text(ADAPTER, text) is None
    assert ADAPTER.row_parser(["name", "year", "brand", "mileage", "price"], "dongchedi.csv") is None


@pytest.fixture(scope="module")
def real_cars(shared_data):
    folder = shared_data / "listings/dongchedi"
    paths = [*folder.glob("*.json"), *folder.glob("detail/*")]
    return {path.relative_to(folder).as_posix(): checks.read_file(ADAPTER, path) for path in paths}


def test_real_records_match_their_labels(shared_data, real_cars):
    checks.assert_expected_records(ADAPTER, shared_data, real_cars)


def test_real_export_loses_only_its_unreadable_values(real_cars):
    cars = real_cars["export.json"]
    assert len({car.source_id for car in cars}) == 1200
    assert sum(car.price_amount is None for car in cars) == 21
    assert sum(car.mileage_km is None for car in cars) == 26


def test_real_search_page_is_read_whole(real_cars):
    cars = real_cars["search_processed.json"]
    assert len(cars) == 80
    assert all(car.price_amount and car.config_car_id and car.photos for car in cars)


def test_real_inspection_is_read(real_cars):
    (car,) = real_cars["detail/18566976.html"]
    assert len(car.diagnosis.findings) == 58
    assert car.diagnosis.has_accident is False


def test_real_spec_sheet_holds_no_listings(shared_data):
    with pytest.raises(NoListings, match="spec sheet"):
        checks.read_file(ADAPTER, shared_data / "listings/dongchedi/params/hiphi_x_2021.html")


def test_real_files_of_other_platforms_are_left_alone(shared_data):
    checks.assert_ignores_other_platforms(ADAPTER, shared_data)


def test_vocabulary_covers_the_real_cars(real_cars):
    checks.assert_vocabulary_covers([car for cars in real_cars.values() for car in cars])


def test_dongchedi_leaves_out_what_is_in_its_own_font():
    row = {"sku_id": 7, "title": "宝马3系 2022款 325Li", "brand_name": "宝马", "series_name": "宝马3系"}
    row |= {"sh_price": "\ue463\ue439.\ue411\ue40a", "sub_title": "\ue463\ue525 | \ue411\ue40a\ue492\ue4a8"}
    answer = {"status": 0, "data": {"has_more": True, "total": 99, "search_sh_sku_info_list": [row, row]}}
    page = protocol("dongchedi").read_page(reply(answer), 1)
    (car,) = listings(page.records)
    assert (car.source_id, car.price_amount, car.mileage_km, page.has_more) == ("7", None, None, True)
