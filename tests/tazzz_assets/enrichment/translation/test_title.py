import pytest


@pytest.mark.parametrize(
    ("make", "model", "expected"),
    [
        ("현대", "그랜저 (GN7)", ("Hyundai", "Grandeur", "GN7")),
        ("쉐보레(GM대우)", "더 뉴 트랙스", ("Chevrolet", "Trax", "The New")),
        ("BMW", "5시리즈 (G30)", ("BMW", "5 Series", "G30")),
        ("BMW", "5-Series", ("BMW", "5 Series", None)),
        ("бмв", "5 серии", ("BMW", "5 Series", None)),
        ("BMW", "Х5", ("BMW", "X5", None)),
        ("BMW", "X5 M50d", ("BMW", "X5", "M50d")),
        ("华晨宝马", "宝马5系新能源", ("BMW", "5 Series", None)),
        ("宝马(进口)", "宝马X5(进口)", ("BMW", "X5", None)),
        ("北京奔驰", "奔驰E级", ("Mercedes-Benz", "E-Class", None)),
        ("벤츠", "E-클래스 W213", ("Mercedes-Benz", "E-Class", "W213")),
        ("一汽奥迪", "奥迪A6L", ("Audi", "A6", "L")),
        ("奇瑞捷豹路虎", "捷豹XFL", ("Jaguar", "XF", "L")),
        ("上汽大众斯柯达", "明锐", ("Skoda", "Octavia", None)),
        ("长城汽车", "哈弗H6", ("Haval", "H6", None)),
        ("长城汽车", "摩卡", ("Wey", "Mocha", None)),
        ("大众", "捷达", ("Volkswagen", "Jetta", None)),
        ("一汽-大众捷达", "捷达VS7", ("Jetta", "VS7", None)),
        ("현대", "제네시스 DH", ("Hyundai", "Genesis", "DH")),
        ("미니", "쿠퍼 S 컨트리맨", ("MINI", "Countryman", "Cooper S")),
        ("Volkswagen", "T7 Multivan", ("Volkswagen", "Multivan", "T7")),
        ("Porsche", "992", ("Porsche", "911", "992")),
        (" TOYOTA ", "Камри", ("Toyota", "Camry", None)),
        ("Тойота", "Toyota ｃａｍｒｙ", ("Toyota", "Camry", None)),
        ("Citroën", "C5", ("Citroen", "C5", None)),
        ("Volkswagen", "Other", ("Volkswagen", None, None)),
    ],
)
def test_names_are_canonical(translated, make, model, expected):
    car = translated(make, model)
    assert (car.make, car.model, car.generation_ru) == expected
    assert car.untranslated_terms is None


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("Panamera", ("Porsche", "Panamera")),
        ("发现运动", ("Land Rover", "Discovery Sport")),
        ("捷途旅行者", ("Jetour", "T2")),
        ("Toyota Camry", ("Toyota", "Camry")),
        ("Jetta", ("Volkswagen", "Jetta")),
        ("Leon", (None, "Leon")),
        ("911", (None, "911")),
    ],
)
def test_a_missing_make_is_inferred_only_when_the_model_leaves_no_doubt(translated, model, expected):
    car = translated(None, model)
    assert (car.make, car.model) == expected


@pytest.mark.parametrize(
    ("make", "model"),
    [("Wiesmann", "MF4"), ("Руссо-Балт", "С-24"), ("Mazda", "MX-3"), ("BMW", "2002"), ("Wiesmann", "Camry")],
)
def test_unknown_latin_and_cyrillic_names_pass_through(translated, make, model):
    car = translated(make, model)
    assert (car.make, car.model, car.generation_ru, car.untranslated_terms) == (make, model, None, None)


def test_unknown_chinese_names_are_romanised_and_reported(translated):
    car = translated("魔法", "飞毯X1")
    assert (car.make, car.model) == ("Mofa", "Feitan X1")
    assert car.untranslated_terms == ["make:魔法", "model:飞毯X1"]


@pytest.mark.parametrize(
    ("make", "model", "trim", "expected"),
    [
        ("Mercedes-Benz", "G 500", None, ("G-Class", "G 500")),
        ("Mercedes-Benz", "AMG G 63", None, ("G-Class", "AMG G 63")),
        ("Mercedes-Benz", "S 350", "S 350 d", ("S-Class", "S 350 d")),
        ("Mercedes-Benz", "GLK 250", "4MATIC", ("GLK", "250 4MATIC")),
        ("BMW", "320", "Touring", ("3 Series", "320 Touring")),
        ("BMW", "320", "320d", ("3 Series", "320d")),
        ("렉서스", "NX450h+ 2세대", None, ("NX", "450h+")),
    ],
)
def test_an_engine_given_as_the_model_leads_the_trim(translated, make, model, trim, expected):
    car = translated(make, model, trim=trim)
    assert (car.model, car.trim_ru) == expected


@pytest.mark.parametrize(
    ("make", "model", "trim", "expected"),
    [
        ("Toyota", "Camry", "Тойота Камри 2020 2.5 Prestige", "2.5 Prestige"),
        ("奔驰", "奔驰E级", "奔驰E级 2020款 E 300 L 豪华型", "E 300 L Luxury"),
        ("奔驰", "奔驰CLA", "改款 CLA 200", "200 обновлённый"),
        ("奔驰", "奔驰GLC AMG", "AMG GLC 43", "43"),
        ("奥迪", "奥迪A6L", "A6L 50 TFSI", "50 TFSI"),
        ("奥迪", "奥迪A8", "A8L 50 TFSI", "L 50 TFSI"),
        ("奔驰", "迈巴赫GLS", "GLS 480 Luxury 豪华型", "480 Luxury"),
        ("Mazda", "Mazda6", "6 мест", "6 мест"),
        ("Toyota", "Camry", "Camry", ""),
    ],
)
def test_a_trim_does_not_repeat_the_names_or_the_year(translated, make, model, trim, expected):
    assert translated(make, model, trim=trim, model_year=2020).trim_ru == expected


@pytest.mark.parametrize(
    ("model", "generation", "expected"),
    [
        ("더 뉴 투싼 (NX4)", "더 뉴 NX4", "The New NX4"),
        ("더 뉴 투싼", "2세대", "The New 2-е поколение"),
        ("투싼", "II (2009—2012)", "II (2009—2012)"),
    ],
)
def test_a_stated_generation_joins_the_models_without_repeats(translated, model, generation, expected):
    assert translated("현대", model, generation=generation).generation_ru == expected
