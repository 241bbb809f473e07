import copy

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tazzz_assets.enrichment.glossary.vocabulary import Domain, GlossaryEntry, shipped_glossary
from tazzz_assets.enrichment.translation.cars import classify_body, translate_car
from tazzz_assets.listings.model import Car, Finding, InspectionReport
from tazzz_assets.listings.scripts import has_foreign

SHOWN = ["make", "model", "generation_ru", "trim_ru", "color_ru", "city_ru", "options_ru", "inspection_ru"]
FRAGMENTS = [
    "현대",
    "그랜저",
    "宝马",
    "X5",
    "320",
    "가솔린",
    "型",
    " ",
    "(",
    "）",
    "\ue3a1",
    "㈜",
    "ト",
    "ᄀ",
    "ё",
    "-",
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=6).map("".join)


def test_silence_stays_none(translated):
    car = translated()
    assert [getattr(car, name) for name in [*SHOWN, "diagnosis_ru", "untranslated_terms"]] == [None] * 10


def test_a_source_that_says_nothing_gives_an_empty_value(translated):
    car = translated(color="其他", options=["기타"], trim="型")
    assert (car.color_ru, car.options_ru, car.trim_ru) == ("", [], "")


def test_options_keep_their_order_and_appear_once(translated):
    car = translated(options=["선루프", "подогрев руля", "天窗", "Isofix", "Isofix"])
    assert car.options_ru == ["Люк", "Подогрев руля", "Isofix"]
    assert car.untranslated_terms == ["option:Isofix"]


def test_reports_are_translated_into_copies(translated):
    findings = [Finding("원동기", "누유", "없음", is_defect=True), Finding(None, "기타", "없음")]
    report = InspectionReport(
        mileage_km=5, findings=findings, comment="양호 OK", photos=["https://localhost/앞.jpg"]
    )
    source = copy.deepcopy(report)
    car = translated(inspection=report, diagnosis=InspectionReport(comment="Без замечаний"))
    assert car.inspection_ru == InspectionReport(
        mileage_km=5,
        findings=[Finding("Двигатель", "Течь масла", "нет", is_defect=True)],
        photos=["https://localhost/%EC%95%9E.jpg"],
    )
    assert car.diagnosis_ru.comment == "Без замечаний"
    assert car.inspection == source


def test_the_translated_description_is_left_alone(translated):
    assert (
        translated(description="좋은 차", description_ru="Хорошая машина").description_ru == "Хорошая машина"
    )


def test_an_entry_for_each_missing_term_clears_the_list(translated, glossary):
    facts = {"make": "魔法", "model": "魔法飞毯", "trim": "2.0 臻选型", "city": "경기 안산", "color": "Taupe"}
    car = translated(**facts)
    values = {"city": "Ансан", "color": "Серый", "make": "Тойота", "model": "Camry", "trim": "Select"}
    pairs = [term.split(":", 1) for term in car.untranslated_terms]
    assert [domain for domain, _ in pairs] == list(values)

    translate_car(
        car, glossary.with_entries(GlossaryEntry(Domain(name), term, values[name]) for name, term in pairs)
    )
    assert (car.make, car.model, car.trim_ru) == ("Toyota", "Camry", "2.0 Select")
    assert (car.city_ru, car.color_ru, car.untranslated_terms) == ("Кёнгидо, Ансан", "Серый", None)
    assert translated(**facts).make == "Mofa"


def test_an_entry_cannot_bring_foreign_script_in(translated, glossary):
    layered = glossary.with_entries(
        [GlossaryEntry(Domain.COLOR, "흰색", "白"), GlossaryEntry(Domain.TRIM, "모던", "白")]
    )
    car = translated(color="흰색", trim="2.0 모던", using=layered)
    assert (car.color_ru, car.trim_ru) == ("Bai", "2.0 Bai")


@given(texts, texts, texts, texts)
def test_any_text_comes_out_without_foreign_script_and_the_same_twice(translated, make, model, first, second):
    car = translated(
        make,
        model,
        using=shipped_glossary(),
        generation=first,
        trim=second,
        color=first,
        city=second,
        options=[first, second],
        inspection=InspectionReport(findings=[Finding(first, second, make)], comment=model, photos=[first]),
    )
    assert not has_foreign(msgspec.json.encode([getattr(car, name) for name in SHOWN]).decode())
    once = copy.deepcopy(car)
    translate_car(car, shipped_glossary())
    assert car == once


@pytest.mark.parametrize(
    ("body_type", "model", "trim", "expected"),
    [
        ("KOMBI", "5 Series", None, "wagon"),
        ("Pickup", None, None, "pickup"),
        ("대형차", "5시리즈 (G30)", None, "sedan"),
        (None, "X5", "Coupe", "suv"),
        (None, "320", "Cabrio", "convertible"),
        (None, "4 Series", "420i купе", "coupe"),
        (None, "5 Series", "520d Touring", None),
        (None, "5시리즈 GT (F07)", None, None),
        (None, "4 Series", "420i", None),
        ("карета", "Isetta", None, None),
    ],
)
def test_the_stated_body_wins_over_the_models_usual_one(glossary, body_type, model, trim, expected):
    car = Car(
        platform="tazzz",
        source_id="1",
        make_original="BMW",
        model_original=model,
        trim=trim,
        body_type=body_type,
    )
    assert classify_body(car, glossary) == expected
