import json

import pytest

from tazzz_assets.cards.build.builder import build_card
from tazzz_assets.cards.build.schema import WarningCode
from tazzz_assets.cards.build.warnings import WARNINGS
from tazzz_assets.listings.codes import Status, SteeringSide
from tazzz_assets.listings.landed import Landing, Restriction, RestrictionCause
from tazzz_assets.listings.model import AccidentRecord, Car, Finding, InspectionReport

INSPECTED = "Есть отчёт об осмотре"


def feed(**fields):
    return json.loads(build_card(Car(platform="encar", source_id="1", **fields)).feed)


def codes(**fields):
    return [warning["code"] for warning in feed(**fields)["warnings"]]


def report(*finding):
    return InspectionReport(findings=[Finding(*finding)])


def test_every_code_has_a_text():
    assert WARNINGS.keys() == set(WarningCode)


@pytest.mark.parametrize(
    ("section", "item", "result", "code"),
    [
        ("Stated by the seller", "Condition", "not roadworthy", "not_running"),
        ("Stated by the seller", "Condition", "damaged", "damaged"),
        ("Со слов продавца", "Состояние", "битый", "damaged"),
        ("차량이력", "보험사고정보", "있음", "insurance_claims"),
        ("차량이력", "전손이력", "있음", "total_loss"),
        ("차량이력", "침수이력", "있음", "flood"),
        ("차량이력", "압류", "있음", "legal_restriction"),
        ("차량이력", "저당", "있음", "lien"),
        ("Проверка по базам", "Документы", "год не совпадает с ПТС", "documents_mismatch"),
        ("Проверка по базам", "Розыск", "числится в розыске", "wanted"),
        ("종합상태", "용도변경", "렌트", "rental_use"),
        ("종합상태", "용도변경", "영업용", "commercial_use"),
        ("종합상태", "특별이력", "화재", "fire"),
        ("프레임", "리어 패널", "교환(교체)", "frame_repair"),
        ("외부패널", "후드", "교환", "body_repair"),
        (None, "A check that no adapter has yet", "bad", "other_defects"),
    ],
)
def test_every_defect_in_a_report_reaches_the_list(section, item, result, code):
    for column in ("inspection", "diagnosis"):
        assert codes(**{column: report(section, item, result, True)}) == [code]
        assert codes(**{column: report(section, item, result, False)}) == []


def test_a_car_that_does_not_run_says_so_and_claims_no_inspection():
    card = feed(inspection=report("Stated by the seller", "Condition", "not roadworthy", True))
    assert card["warnings"] == [{"code": "not_running", "severity": "critical", "text": "Не на ходу"}]
    assert card["badges"] == ["Не на ходу"]


@pytest.mark.parametrize(
    ("found", "badges"),
    [
        (report("Со слов продавца", "Состояние", "не битый"), ["Не битый, со слов продавца"]),
        (report("Проверка по базам", "Розыск", "не числится в розыске"), ["Проверен по базам"]),
        (report("차량이력", "보험사고정보", "없음"), ["Без страховых выплат", "Проверен по базам"]),
        (report("차량이력", "보험사고정보", "있음", True), ["Есть страховые выплаты"]),
        (report("원동기", "오일 유량", "적정"), [INSPECTED]),
        (InspectionReport(has_accident=False), [INSPECTED]),
        (InspectionReport(), []),
    ],
)
def test_only_an_examination_of_the_car_counts_as_an_inspection(found, badges):
    assert feed(inspection=found)["badges"] == badges


def test_a_sellers_word_is_not_repeated_against_the_record():
    unbroken = report("Со слов продавца", "Состояние", "не битый")
    card = feed(inspection=unbroken, accident_record=AccidentRecord(total_loss_count=1))
    assert card["badges"] == ["Был признан тоталом"]


def test_the_gravest_warning_comes_first_and_the_badges_begin_with_the_warnings():
    card = feed(
        status=Status.SOLD,
        is_synthetic=True,
        owners_count=1,
        steering_side=SteeringSide.RIGHT,
        accident_record=AccidentRecord(damage_count=2, flood_count=1, theft_count=1),
        inspection=InspectionReport(has_flood_damage=True),
    )
    assert [(each["code"], each["severity"]) for each in card["warnings"]] == [
        ("sold", "critical"),
        ("flood", "critical"),
        ("insurance_claims", "major"),
        ("theft", "major"),
        ("right_hand_drive", "minor"),
    ]
    texts = [each["text"] for each in card["warnings"]]
    assert card["badges"] == [*texts, "Демо-данные", "Один владелец", INSPECTED]


@pytest.mark.parametrize(
    ("is_restricted", "code"), [(True, "export_restricted"), (None, "export_may_be_restricted")]
)
def test_a_list_warns_of_an_export_restriction_and_the_full_card_says_why(is_restricted, code):
    rule = Restriction(RestrictionCause.DISPLACEMENT, 2000, is_certain=bool(is_restricted))
    fields = {"is_export_restricted": is_restricted, "landing": Landing(restrictions=[rule])}
    assert codes(**fields) == [code]
    [reason] = json.loads(build_card(Car(platform="encar", source_id="1", **fields)).full)[
        "export_restrictions"
    ]
    assert "2\u00a0000" in reason["text"]
    assert codes(is_export_restricted=False, landing=Landing()) == []
