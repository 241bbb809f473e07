import pytest

from tazzz_assets.listings.errors import BadListing, NoListings, Refusal
from tazzz_assets.platforms.adapter import Document
from tazzz_assets.platforms.che168 import parsing
from tazzz_assets.platforms.che168.adapter import Che168Adapter
from tests.tazzz_assets.platforms import chinese_checks as checks
from tests.tazzz_assets.platforms.chinese_checks import assert_has

ADAPTER = Che168Adapter()
SEARCH_ROW = {
    "infoid": 101,
    "carname": "奥迪Q7 2021款 45 TFSI quattro 七座",
    "cname": "大连",
    "dealerid": 7,
    "mileage": "4.35",
    "price": "41.07",
    "downpayment": "12.3",
    "firstregyear": "2022年",
    "displacement": "2.0T",
    "isnewenergy": 0,
    "imageurl": "//img.example/a.jpg",
    "cartags": {"p1": [{"title": "0出险"}], "p4": [{"title": "0次过户"}]},
}
DETAIL = SEARCH_ROW | {
    "brandname": "奥迪",
    "seriesname": "奥迪Q7",
    "price": 41.07,
    "mileage": 4.35,
    "firstregdate": "2022-03",
    "displacement": "2",
    "engine": "2.0T",
    "fuelname": "柴油+48V轻混系统",
    "gearbox": "自动",
    "drivingmode": "前置四驱",
    "levelname": "中大型SUV",
    "colorname": "绿色",
    "vincode": "WAUZZZ4M0MD000001",
    "transfercount": 2,
    "setcount": 7,
    "batterypower": 0,
    "remark": " 一\n二 ",
    "piclist": ["http://img.example/a.jpg", "https://img.example/a.jpg", "javascript:void(0)"],
}
EXPORT_ROW = {
    "FrameID": "1",
    "CID": "202",
    "厂商": "一汽丰田",
    "名称": "亚洲龙 2021款 2.5L 豪华版",
    "报价(万)": "15.5",
    "表显里程": "3.2万公里",
    "年份": "2021",
    "上牌时间": "2021年07月",
    "动力类型": "汽油",
    "最大功率(Ps)": "209",
    "电机总功率(Ps)": "",
    "排量(mL)": "2487",
    "进气形式": "自然吸气",
    "所在地": "西安",
    "颜色": "白色",
}
PAGE = """<html><body>
<div class="bread-crumbs"><a href="//www.che168.com/">二手车之家</a><a>西安二手车</a>
<a>二手丰田</a><a>二手亚洲龙</a><a>亚洲龙 2021款 2.5L 豪华版</a></div>
<input type="hidden" id="car_infoid" value="303"><input type="hidden" id="car_isselled" value="0">
<input type="hidden" id="car_carname" value="亚洲龙 2021款 2.5L 豪华版">
<input type="hidden" id="car_price" value="15.5"><input type="hidden" id="car_firstregtime" value="2021/07">
<ul class="basic-item-ul"><li><span class="item-name">发&nbsp;&nbsp;动 机</span>2.5L 209马力 L4</li>
<li><span class="item-name">燃油标号</span>92号</li>
<li><span class="item-name">过户次数</span>1次（以车辆登记证为准）</li></ul>
<ul id="caroptionulid"><li>倒车影像</li></ul>
<div id="pic_li"><img src="//img.example/blank.png" data-original="//img.example/b.jpg"></div>
</body></html>"""


def reply(result):
    return {"returncode": 0, "message": "成功", "result": result}


def search_row(**changes):
    return checks.read_json(ADAPTER, reply({"carlist": [SEARCH_ROW | changes]}))[0]


def export_row(changes):
    return ADAPTER.row_parser(list(EXPORT_ROW), "any")(EXPORT_ROW | changes)


def test_search_row():
    car = search_row()
    assert_has(car, kind="search", source_id="101", make_original="奥迪", model_original="奥迪Q7")
    assert_has(car, model_year=2021, year=2022, month=None, mileage_km=43_500, price_amount=410_700)
    assert_has(car, fuel=None, displacement_cc=2000, is_turbo=True, drive="all", seats_count=7)
    assert_has(car, owners_count=1, photos=["https://img.example/a.jpg"], seller_kind="dealer", raw=b"")
    assert car.site_url == "https://www.che168.com/dealer/7/101.html"
    assert car.accident_record.damage_count == 0


@pytest.mark.parametrize(
    ("changes", "fuel", "kind", "displacement_cc"),
    [
        ({"displacement": "0.0T"}, "electric", None, None),
        ({"displacement": ""}, None, None, None),
        ({}, "hybrid", "plug_in", 2000),
        ({"cartags": {"p4": [{"title": "增程式"}]}}, "hybrid", "range_extender", 2000),
    ],
)
def test_new_energy_is_not_always_electric(changes, fuel, kind, displacement_cc):
    car = search_row(isnewenergy=1, **changes)
    assert_has(car, fuel=fuel, hybrid_kind=kind, displacement_cc=displacement_cc)


@pytest.mark.parametrize(("price", "kind"), [("0", "placeholder"), ("面议", "on_request"), ("", None)])
def test_only_a_real_price_is_a_sale_price(price, kind):
    assert_has(search_row(price=price), price_kind=kind, price_amount=None)


def test_detail():
    (car,) = checks.read_json(ADAPTER, reply(DETAIL))
    assert_has(car, kind="detail", year=2022, month=3, mileage_km=43_500, price_amount=410_700)
    assert_has(car, fuel="hybrid", hybrid_kind="mild", hybrid_fuel="diesel", battery_kwh=None)
    assert_has(car, gearbox="automatic", body_type="中大型SUV", color="绿色", vin="WAUZZZ4M0MD000001")
    assert_has(car, owners_count=3, description="一\n二", photos=["https://img.example/a.jpg"])


def test_page():
    (car,) = checks.read_text(ADAPTER, PAGE)
    assert_has(car, source_id="303", status="active", make_original="丰田", year=2021, month=7)
    assert_has(car, fuel="petrol", displacement_cc=2500, is_turbo=False, power_hp=209, owners_count=2)
    assert_has(car, photos=["https://img.example/b.jpg"], options=["倒车影像"], mileage_km=None)
    assert checks.read_text(ADAPTER, PAGE.replace('value="0"', 'value="1"'))[0].status == "sold"


def test_an_octane_grade_does_not_make_a_hybrid_a_petrol_car():
    assert checks.read_text(ADAPTER, PAGE.replace("豪华版", "双擎 豪华版"))[0].fuel is None


@pytest.mark.parametrize(
    ("term", "fuel", "kind", "power_hp"),
    [
        ("汽油", "petrol", None, 209),
        ("汽油+48V轻混系统", "hybrid", "mild", 209),
        ("油电混合", "hybrid", "full", 209),
        ("插电式混合动力", "hybrid", "plug_in", 209),
        ("汽油电驱", "hybrid", "full", 400),
        ("增程式", "hybrid", "range_extender", 400),
        ("纯电动", "electric", None, 400),
    ],
)
def test_power_is_that_of_what_turns_the_wheels(term, fuel, kind, power_hp):
    car = export_row({"动力类型": term, "电机总功率(Ps)": "400.0"})
    assert_has(car, fuel=fuel, hybrid_kind=kind, power_hp=power_hp)


@pytest.mark.parametrize("cid", ["202", ""])
@pytest.mark.parametrize(
    "resaved",
    [
        {"FrameID": "9", "报价(万)": "15.50", "年份": "2021.0", "排量(mL)": "2487.0"},
        {"报价(万)": "15,5"},
        {"报价(万)": "1.55E+01", "表显里程": "３．２万公里"},
        *({"上牌时间": date} for date in ("2021年7月", "2021/7/1", "2021-07-01 00:00:00", "Jul-21")),
    ],
)
def test_a_resaved_row_is_the_same_car(cid, resaved):
    assert export_row({"CID": cid and f"{cid}.0"} | resaved) == export_row({"CID": cid})


@pytest.mark.parametrize("retype", [str.lower, str.upper, lambda heading: heading.replace("(", " （")])
def test_retyped_headings_give_the_same_car(retype):
    row = {retype(heading): cell for heading, cell in EXPORT_ROW.items()}
    assert ADAPTER.row_parser(list(row), "any")(row) == export_row({})


@pytest.mark.parametrize("cid", ["51 226 284", "51\u00a0226\u00a0284,00", "51,226,284", "５１２２６２８４"])
def test_an_id_with_grouped_digits_is_the_same_id(cid):
    assert export_row({"CID": cid}).source_id == "51226284"


def test_a_row_without_an_id_keeps_its_id_when_the_price_changes():
    def source_id(changes):
        return export_row({"CID": ""} | changes).source_id

    assert source_id({}) == source_id({"报价(万)": "14"}) == "row-d6ff9e89dc59927dbee8"
    assert source_id({}) != source_id({"表显里程": "3.3万公里"})
    assert source_id({"表显里程": ""}) != source_id({"表显里程": "", "报价(万)": "14"})


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("CID", "abc"), ("名称", ""), ("报价(万)", "很便宜"), ("报价(万)", "-3"), ("上牌时间", "2021年13月")],
)
def test_a_bad_cell_is_rejected_by_its_heading(heading, cell):
    with pytest.raises(BadListing) as error:
        export_row({heading: cell})
    assert str(error.value).startswith(heading)


@pytest.mark.slow
def test_mutated_records_are_read_or_rejected():
    checks.assert_mutations_are_read_or_rejected(lambda rows: parsing.parse_search_row(*rows), [SEARCH_ROW])
    checks.assert_mutations_are_read_or_rejected(lambda cars: parsing.parse_detail(*cars), [DETAIL])
    cells = [value for value in checks.ODD_VALUES if isinstance(value, str)]
    checks.assert_mutations_are_read_or_rejected(export_row, EXPORT_ROW, cells)
    checks.assert_mutations_are_read_or_rejected(
        lambda parts: ADAPTER.read_document(Document("any", PAGE)).parse('"'.join(parts)),
        PAGE.split('"'),
        cells,
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"returncode": 104, "message": "签名错误"}', "104: 签名错误"),
        ("<title>访问出错了</title><a href='//www.che168.com/'>首页</a>", "error page"),
        ("<html>\n<body> </body></html>", "empty page"),
        ("<script>location='//www.che168.com/'</script>", "challenge"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(Refusal, match=cause):
        checks.read_text(ADAPTER, text)


def test_a_search_without_results_is_no_refusal():
    assert checks.read_json(ADAPTER, reply({"carlist": []})) == []


def test_brands_are_named_and_skipped():
    with pytest.raises(NoListings, match="brands"):
        checks.read_json(ADAPTER, reply({"brands": []}))


def test_other_documents_and_tables_are_left_alone():
    for text in ("", "[]", '{"result": {"carlist": []}}', "<p>hello</p>", "<script>data={}</script>"):
        assert checks.read_text(ADAPTER, text) is None
    assert ADAPTER.row_parser([heading for heading in EXPORT_ROW if heading != "厂商"], "che168.csv") is None


@pytest.fixture(scope="module")
def real_cars(shared_data):
    folder = shared_data / "listings/che168"
    paths = [*folder.glob("search/*"), *folder.glob("detail/*"), folder / "export.csv"]
    return {path.relative_to(folder).as_posix(): checks.read_file(ADAPTER, path) for path in paths}


@pytest.mark.slow
def test_real_records_match_their_labels(shared_data, real_cars):
    checks.assert_expected_records(ADAPTER, shared_data, real_cars)


def test_real_export_is_read_whole(real_cars):
    cars = real_cars["export.csv"]
    assert len(cars) == 5908
    assert sum(car.source_id.startswith("row-") for car in cars) == 390
    assert all(car.price_amount and car.fuel and car.gearbox and car.drive and car.trim for car in cars)


def test_real_details_are_full(real_cars):
    for (car,) in (cars for name, cars in real_cars.items() if name.startswith("detail/")):
        assert len(car.photos) >= 9
        assert all([car.vin, car.color, car.city, car.description, car.owners_count, car.dealer_url])


@pytest.mark.parametrize(
    ("name", "error"),
    [("brands.json", NoListings), ("refusal/empty_page.html", Refusal), ("refusal/error_page.html", Refusal)],
)
def test_real_files_without_listings(shared_data, name, error):
    with pytest.raises(NoListings) as raised:
        checks.read_file(ADAPTER, shared_data / "listings/che168" / name)
    assert raised.type is error


def test_real_files_of_other_platforms_are_left_alone(shared_data):
    checks.assert_ignores_other_platforms(ADAPTER, shared_data)


@pytest.mark.slow
def test_vocabulary_covers_the_real_cars(real_cars):
    checks.assert_vocabulary_covers([car for cars in real_cars.values() for car in cars])
