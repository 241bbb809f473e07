"""Each case is a kind of fault that was met on recorded cars. The texts pass through the shipped glossary."""

import pytest

from tazzz_assets.cards.build.builder import full_card
from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.enrichment.translation.cars import translate_car
from tazzz_assets.listings.codes import BodyClass, Drive, Fuel, Gearbox, HybridKind
from tazzz_assets.listings.model import Car


def subtitle(make, model, trim=None, code=None, **facts):
    car = Car(platform="che168", source_id="1", make_original=make, model_original=model, trim=trim, **facts)
    translate_car(car, shipped_glossary())
    car.generation_code = code
    return full_card(car).subtitle


@pytest.mark.parametrize(
    ("make", "model", "trim", "code", "expected"),
    [
        ("奔驰", "奔驰E级", "改款 E 300 L 豪华型", "W213", "W213 · E 300 L Luxury, рестайлинг"),
        ("奔驰", "奔驰GLS", "改款二 GLS 450 豪华型", None, "GLS 450 Luxury, рестайлинг"),
        ("别克", "君威", "改款 典范 1.5L 精英型", None, "1.5 Elite, рестайлинг"),
        ("特斯拉", "Model Y", "改款", "I", "I поколение, рестайлинг"),
        ("현대", "더 뉴 그랜저 IG", "2.5 캘리그래피", "IG", "IG рестайлинг · 2.5 Calligraphy"),
        ("기아", "더 뉴 K3", "트렌디", None, "Trendy, рестайлинг"),
        ("BMW", "더 뉴 X4 (G02)", None, "G02", "G02"),
    ],
)
def test_a_facelift_is_called_so_once_and_in_its_place(make, model, trim, code, expected):
    assert subtitle(make, model, trim, code) == expected


@pytest.mark.parametrize("emission_class", ["国VI", "国V", "国六B", "欧V", "유로6", "Euro 6"])
def test_no_emission_class_is_shown(emission_class):
    assert subtitle("Toyota", "Camry", f"Luxury {emission_class}") == "Luxury"


@pytest.mark.parametrize(
    ("trim", "facts", "expected"),
    [
        ("1.5T 自动精英型", {"gearbox": Gearbox.CVT}, "1.5T Elite"),
        ("1.5T 手动精英型", {}, "1.5T МКПП Elite"),
        ("320i АT", {"gearbox": Gearbox.AUTOMATIC}, "320i"),
        ("1.4 TSI DSG", {"gearbox": Gearbox.AUTOMATIC}, "1.4 TSI DSG"),
        ("1.4 TSI DSG", {"gearbox": Gearbox.MANUAL}, "1.4 TSI"),
        ("28T 四驱豪华型", {"drive": Drive.ALL}, "28T Luxury"),
        ("28T 四驱豪华型", {}, "28T Luxury, полный привод"),
        ("28T 两驱豪华型", {"drive": Drive.FRONT}, "28T Luxury"),
        ("디젤 2.2 노블레스", {"fuel": Fuel.DIESEL}, "2.2 Noblesse"),
        ("插电混动 T8", {"fuel": Fuel.HYBRID, "hybrid_kind": HybridKind.PLUG_IN}, "T8"),
        ("插电混动 T8", {"fuel": Fuel.HYBRID}, "T8, подключаемый гибрид"),
        ("200 掀背", {"body_class": BodyClass.HATCHBACK}, "200"),
        ("249PS HSE", {"power_hp": 249}, "HSE"),
        ("1.5", {"displacement_cc": 1499}, None),
    ],
)
def test_a_subtitle_neither_repeats_nor_contradicts_the_summary(trim, facts, expected):
    assert subtitle("Toyota", "Camry", trim, **facts) == expected


@pytest.mark.parametrize(
    ("model", "generation", "code", "expected"),
    [
        ("카니발 4세대", None, "KA4", "KA4"),
        ("카니발 4세대", None, None, "4-е поколение"),
        ("올 뉴 카니발", None, "YP", "YP"),
        ("올 뉴 카니발", None, None, "All New"),
        ("Sorento", "II (2009—2012)", "XM", "XM"),
        ("Sorento", "MQ4", None, "MQ4"),
        ("Sorento", "GT", "MQ4", "MQ4 · GT"),
        ("Sorento", "Mini", "Mini", "Mini"),
        ("Sorento", None, "II", "II поколение"),
        ("Sorento", None, "F", "поколение F"),
        ("Sorento", None, "42", "42"),
    ],
)
def test_the_generation_is_named_once(model, generation, code, expected):
    assert subtitle("기아", model, code=code, generation=generation) == expected


@pytest.mark.parametrize(
    ("make", "model", "trim", "expected"),
    [
        ("奥迪", "奥迪A4L", "40 TFSI 时尚型", "A4L 40 TFSI Fashion"),
        ("奥迪", "奥迪A8", "A8L 50 TFSI", "A8L 50 TFSI"),
        ("大众", "途观L", "330TSI", "Tiguan L 330TSI"),
        ("Lynk & Co", "03", "03+ 2.0TD", "03+ 2.0TD"),
        ("奔驰", "奔驰CLA", "改款 CLA 200", "CLA 200, рестайлинг"),
        ("奔驰", "奔驰GLC AMG", "AMG GLC 43", "AMG GLC 43"),
        ("Porsche", "Boxster", "S 3.4", "Boxster S 3.4"),
        ("Mercedes-Benz", "S-Class", "S 350", "S 350"),
        ("Land Rover", "Range Rover Velar", "S", "Velar S"),
        ("Lexus", "ES", "300h", "ES 300h"),
    ],
)
def test_a_letter_or_a_number_is_not_torn_from_the_models_name(make, model, trim, expected):
    assert subtitle(make, model, trim) == expected


@pytest.mark.parametrize(
    ("trim", "expected"),
    [
        ("9인승 2.2 노블레스", "2.2 Noblesse, 9 мест"),
        ("1톤 킹캡 초장축 프리미엄", "Premium, полуторная кабина, удлинённая база, 1 т"),
        ("320 天窗豪华版", "320 Luxury, с люком"),
        ("420KM 运动版 磷酸铁锂 29.2kWh", "Sport, батарея LFP, запас хода 420 км, 29,2 кВт·ч"),
        ("2.0 LPI 렌터카", "2.0 LPI, для проката"),
        ("Престиж от владельца", "Престиж от владельца"),
        ("2.5 터보 프레스티지", "2.5T Prestige"),
        ("R2.0 EXCLUSIVE", "2.0 Exclusive"),
        ("30周年纪念 35 TFSI 时尚型", "35 TFSI Fashion 30 Years Edition"),
        ("Kasten 2.0 TDI", "2.0 TDI, фургон"),
        ("EV EV360 智联创酷", "EV360 Connect Cool"),
        ("eDrive 35 L", "eDrive35L"),
        ("3.3 (HTRAC)", "3.3 HTRAC"),
        ("240TURBO", "240 Turbo"),
        ("xDrive 20d Bussiness", "xDrive20d Business"),
        ("2.0 TDI R-라인", "2.0 TDI R-Line"),
        ("2.8T 进取型GW2.8TC", "2.8T Progressive"),
        ("R-Sport运动版", "R-Sport"),
        ("寰海蓝天限量版", "Ocean Blue Limited Edition"),
        ("2.5L 蓝天运动版", "2.5 Skyactiv Sport"),
        ("xDrive 30Li 豪华型 +", "xDrive30Li Luxury+"),
        ("620Pro", "620 Pro"),
    ],
)
def test_a_trim_is_spelt_as_dealers_do_with_its_notes_last(trim, expected):
    assert subtitle("Toyota", "Camry", trim) == expected


def test_a_word_of_the_version_or_the_model_is_not_said_again():
    assert subtitle("BMW", "3 Series", "GT 320d", generation="GT") == "GT 320d"
    assert subtitle("Mercedes-Benz", "GLC Coupe", "GLC 300 轿跑SUV") == "GLC 300"
