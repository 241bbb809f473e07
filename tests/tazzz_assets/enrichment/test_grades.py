import pytest

from tazzz_assets.enrichment.glossary import shipped_glossary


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
