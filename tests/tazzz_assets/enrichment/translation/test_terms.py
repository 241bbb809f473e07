import pytest

from tazzz_assets.enrichment.glossary.vocabulary import Domain, shipped_glossary
from tazzz_assets.enrichment.translation.terms import translate_term


@pytest.mark.parametrize(
    ("domain", "source", "expected"),
    [
        (Domain.TRIM, "2.5 가솔린 9인승 모던스페셜", "2.5 бензин 9 мест Modern Special"),
        (Domain.TRIM, "더뉴", "The New"),
        (Domain.TRIM, "2.0T自动豪华运动型", "2.0T АКПП Luxury Sport"),
        (Domain.TRIM, "豪华运动版", "Luxury Sport"),  # The longest fragment would strand 版.
        (Domain.TRIM, "LPG(렌터카용)", "LPG (для проката)"),
        (Domain.TRIM, "ＧＴ（型）", "GT"),
        (Domain.TRIM, "4MATIC AT S-line 1,6", "4MATIC АКПП S-line 1,6"),
        (Domain.COLOR, "BLACK", "Чёрный"),
        (Domain.COLOR, "Black Metallic", "Чёрный металлик"),
        (Domain.COLOR, "черный", "Чёрный"),
        (Domain.COLOR, "мокрый асфальт", "Мокрый асфальт"),
        (Domain.COLOR, "其他", ""),
        (Domain.COLOR, "흰\ue000색", "Белый"),
        (Domain.CITY, "경기 수원시", "Кёнгидо, Сувон"),
        (Domain.CITY, "北京 北京市", "Пекин"),
        (Domain.CITY, "münchen", "Мюнхен"),
        (Domain.CITY, "Bad Tölz", "Bad Tölz"),
    ],
)
def test_known_terms(glossary, domain, source, expected):
    assert translate_term(glossary, domain, source) == (expected, ())


@pytest.mark.parametrize(
    ("domain", "source", "expected", "missing"),
    [
        (Domain.TRIM, "1.5T自动臻选型", "1.5T АКПП Zhenxuan", "trim:臻选"),
        (Domain.TRIM, "가솔린 어드밴스", "бензин Eodeubaenseu", "trim:어드밴스"),
        (Domain.CITY, "경기 안산", "Кёнгидо, Ansan", "city:안산"),
        (Domain.COLOR, "Taupe", "Taupe", "color:Taupe"),
        (Domain.OPTION, "iDrive touch", "iDrive touch", "option:iDrive touch"),
    ],
)
def test_what_is_unknown_stays_readable_and_is_reported(glossary, domain, source, expected, missing):
    assert translate_term(glossary, domain, source) == (expected, (missing,))


def test_text_too_long_to_be_a_term_is_cut(glossary):
    assert translate_term(glossary, Domain.TRIM, "魔" * 100_000).missing == ("trim:" + "魔" * 300,)


@pytest.mark.parametrize(
    ("trim", "grade"),
    [
        ("2.5 가솔린 프레스티지", "Prestige"),
        ("2.4 4WD AT PRESTIGE", "Prestige"),
        ("1.6 АКПП Престиж", "Prestige"),
        ("престиж", "Prestige"),
        ("2021款 40 TFSI 豪华型", "Luxury"),
        ("320i Luxury Line", "Luxury"),
        ("xDrive30i M运动套装", "M Sport"),
        ("Avant 40 TDI quattro S tronic S-Line", "S line"),
        ("3.0 длинная база Vogue", "Vogue"),
        ("가솔린 2.5 터보 AWD", ""),
        ("E 300 L 4MATIC Coupé", ""),
        (None, None),
    ],
)
def test_a_grade_is_named_one_way(translated, trim, grade):
    assert translated(trim=trim, using=shipped_glossary()).trim_canonical == grade
