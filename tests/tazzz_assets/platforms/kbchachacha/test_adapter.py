import json
import re
from contextlib import suppress

import pytest

from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.enrichment.translation.cars import translate_car
from tazzz_assets.listings.errors import BadListing, NoListings, Refusal
from tazzz_assets.listings.model import Car, CarFacts, Finding
from tazzz_assets.platforms.adapter import Document
from tazzz_assets.platforms.kbchachacha.adapter import KbChachachaAdapter
from tazzz_assets.platforms.kbchachacha.parsing import parse_card, parse_detail
from tazzz_assets.platforms.kbchachacha.titles import split_title

PAY = '<span class="price">2,100<span class="unit">만원</span> <del>2,300만원</del></span>'
CARD = f"""<div class="area" data-car-seq="30000001">
<span class="item__img"><img src="https://img.example/1.jpg?width=360"></span>
<strong class="tit"> 기아 더 뉴 카니발
  9인승 2.2 디젤 </strong>
<div class="data-line"><span>19/11식(20년형)</span><span>80,100km</span><span>대구</span></div>
<strong class="pay">{PAY}</strong></div>"""
PAGE = """<html><script type="application/ld+json">{"@type": "Product", "image": ["https://img.example/1.jpg"],
"offers": {"url": "/detail.kbc?carSeq=30000002", "price": "31000000", "availability": "InStock"}}</script>
<div class="car-buy-price"><strong class="car-buy-name">(11가1111)벤츠 E클래스 (W213)<br>E220d 4Matic</strong>
<dl><dt>판매가격</dt><dd><span>3,100만원</span><strong>3,000만원</strong></dd></dl></div>
<table class="detail-info-table">
<tr><th>연식</th> <td>21년06월(22년형)</td><th>주행거리</th><td>50,000km</td></tr>
<tr><th>연료</th><td>하이브리드(디젤)</td><th>배기량</th><td>0cc</td></tr>
<tr><th>색상</th><td>정보없음</td><th>저당</th><td>있음</td></tr></table>
<div class="detail-info02"><span id="btnCarHistoryView2">사고없음</span>
<dl><dt>침수이력</dt><dd>없음</dd><dt>소유자변경</dt><dd> 2회 </dd></dl></div>
<div class="repair-history-num"><span>판금/용접 0회</span><span>교환 1회</span></div>
<div class="car-dia"><p class="txt"><span>무사고 차량</span></p></div>
<ul class="car-option-list"><li><span class="text">열선<br>스티어링 휠</span></li>
<li class="disable"><span class="text">어라운드뷰</span></li>
<li><span class="text">열선시트 <br> ( 앞좌석 , <span class="disable">뒷좌석</span> )</span></li></ul>
<div class="map-txt"><p>주소 : 경기 용인시 어느길 1</p></div>
<div class="dealer-scroll"> 첫 줄<br><br>둘째 줄 </div></html>"""


def read(text):
    records = KbChachachaAdapter().read_document(Document("page", text))
    return records and [records.parse(item) for item in records.items]


def test_a_search_card():
    [car] = read(CARD)
    assert (car.kind, car.source_id, car.model_original) == ("search", "30000001", "더 뉴 카니발")
    assert (car.year, car.month, car.model_year, car.mileage_km, car.city) == (2019, 11, 2020, 80100, "대구")
    assert (car.price_amount, car.seats_count, car.fuel) == (21_000_000, 9, None)
    assert car.photos == ["https://img.example/1.jpg"]
    assert read(CARD.replace("19/11식(20", "98/11식(99"))[0].year == 1998


@pytest.mark.parametrize(
    ("pay", "kind", "monthly"),
    [
        ("<span>리스승계</span> 월68만원", "lease", 680_000),
        ("9,999만원", "placeholder", None),
        ("상담 <del>2,300만원</del>", "on_request", None),
    ],
)
def test_a_figure_that_is_no_sale_price(pay, kind, monthly):
    [car] = read(CARD.replace(PAY, pay))
    assert (car.price_kind, car.price_amount, car.lease_monthly_amount) == (kind, None, monthly)


@pytest.mark.parametrize(
    ("model", "trim"),
    [
        ("K3", "트렌디"),
        ("K7", "VG350 노블레스"),
        ("K5 2세대", "1.6 터보"),
        ("C클래스 W205", "C200 Avantgarde"),
        ("C클래스", "C200"),
        ("더 뉴 그랜드 스타렉스", "밴 3인승"),
        ("디 올 뉴 니로 EV", "어스"),
        ("더 뉴 렉스턴 스포츠 칸", "디젤 2.2"),
        ("쏘나타 디 엣지 N Line(DN8)", "2.5 터보"),
        ("쏘나타 뉴 라이즈 하이브리드", "프리미엄"),
        ("New X4 (G02)", "xDrive 20i"),
        ("모델 3", "롱레인지"),
        ("스파크", "1.0 LT (MT)"),
        ("레이", None),
    ],
)
def test_a_title_is_split_where_the_model_ends(model, trim):
    assert split_title(f"현대 {model} {trim or ''}".strip()) == ("현대", model, trim)


def test_a_detail_page():
    [car] = read(PAGE)
    assert (car.kind, car.source_id, car.price_amount) == ("detail", "30000002", 31_000_000)
    assert (car.make_original, car.model_original, car.trim) == ("벤츠", "E클래스 (W213)", "E220d 4Matic")
    assert (car.year, car.month, car.model_year, car.drive) == (2021, 6, 2022, "all")
    assert (car.fuel, car.hybrid_fuel, car.displacement_cc, car.color) == ("hybrid", "diesel", None, None)
    assert (car.city, car.owners_count, car.description) == ("용인시", 3, "첫 줄\n둘째 줄")
    assert car.options == ["열선 스티어링 휠", "열선시트(앞좌석)"]
    assert (car.accident_record.damage_count, car.accident_record.flood_count) == (0, 0)
    assert Finding("차량이력", "저당", "있음", True) in car.inspection.findings
    assert (car.diagnosis.has_accident, car.diagnosis.has_minor_repair) == (False, True)


def test_uncounted_claims_are_shown_and_never_look_like_a_clean_record():
    [car] = read(PAGE.replace("사고없음", "사고있음"))
    assert car.accident_record is None
    assert Finding("차량이력", "보험사고정보", "있음", True) in car.inspection.findings


def test_a_leased_or_sold_car_on_a_detail_page():
    [leased] = read(PAGE.replace("<span>3,100만원</span><strong>3,000만원</strong>", "리스승계 월 68만원"))
    assert (leased.price_kind, leased.price_amount, leased.lease_monthly_amount) == ("lease", None, 680_000)
    assert read(PAGE.replace("InStock", "SoldOut"))[0].status == "sold"


def test_documents_without_cars():
    assert read('<div class="cs-list02"></div>') == []
    assert [read(text) for text in ("", "<p>로봇 청소기</p>", '{"note": "data-car-seq"}')] == [None] * 3
    with pytest.raises(Refusal, match="robot check"):
        read("<html><h1>로봇 여부 확인</h1></html>")
    with pytest.raises(NoListings, match="codes of makes"):
        read('{"params": {"searchAfter": []}, "result": {"hits": [], "codeKey": {"makerCode": "1"}}}')


@pytest.mark.parametrize(
    ("markup", "cause"),
    [
        (CARD.replace("30000001", "x"), "carSeq"),
        (CARD.replace('"tit"', '"other"'), "make and a model"),
        (CARD.replace("19/11", "19/13"), "no such month"),
        (CARD.replace("2,100", "-5"), "price is out of range"),
        (PAGE.replace('"Product",', '"Product"'), "JSON-LD"),
    ],
    ids=["id", "title", "month", "price", "product"],
)
def test_a_wrong_record_names_its_cause(markup, cause):
    with pytest.raises(BadListing, match=cause):
        read(markup)


@pytest.mark.parametrize(
    ("parse", "markup"), [(parse_card, CARD), (parse_detail, PAGE)], ids=["card", "page"]
)
def test_damaged_markup_is_read_or_rejected_and_never_crashes(parse, markup):
    outcomes = set()
    for part in re.finditer(r"<[^<>]+>|[^<>\"]+|\"[^\"]*\"", markup):
        for junk in "", "-1", "9" * 5000, "(" * 500, "²", "\ud800", "<b>":
            try:
                outcomes.add(parse(markup[: part.start()] + junk + markup[part.end() :]).platform)
            except BadListing:
                outcomes.add("rejected")
    assert outcomes == {"kbchachacha", "rejected"}


@pytest.fixture(scope="module")
def recorded(shared_data):
    """The listings that the adapter finds in each recorded file, of any platform."""
    folder, found = shared_data / "listings", {}
    for path in [*folder.rglob("*.json"), *folder.rglob("*.html")]:
        with suppress(NoListings):
            if listings := read(path.read_text("utf-8", "replace")):
                found[path.relative_to(folder).as_posix()] = listings
    return found


def test_recorded_files_give_the_expected_values(recorded, shared_data):
    assert sorted(map(len, recorded.values())) == [1, 1, 40, 40]
    records = json.loads((shared_data / "listings/expected.json").read_bytes())["records"]
    for expected in records["kbchachacha"]:
        car = next(car for car in recorded[expected["file"]] if car.source_id == expected["source_id"])
        fields = ["year", "model_year", "mileage_km", "displacement_cc", "power_hp", "fuel"]
        assert [getattr(car, field) for field in fields] == [expected[field] for field in fields]
        assert [car.make_original, car.model_original] == [expected["make"], expected["model"]]
        assert car.price_amount == (expected["price"] or {}).get("amount")


def test_every_recorded_car_is_translated_in_full(recorded):
    for listing in (listing for found in recorded.values() for listing in found):
        car = Car(**{field: getattr(listing, field) for field in CarFacts.__struct_fields__})
        translate_car(car, shipped_glossary())
        assert car.untranslated_terms is None
