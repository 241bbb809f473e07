import pytest

from tazzz_assets.vehicles.matching import canonical_make, canonical_model, latin_spellings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("мерседес", "Mercedes-Benz"),
        ("mercedes benz", "Mercedes-Benz"),
        ("KIA", "Kia"),
        ("vw", "Volkswagen"),
        ("ŠKODA", "Skoda"),
        ("北京奔驰", "Mercedes-Benz"),
        ("Wiesmann", None),
        ("%", None),
    ],
)
def test_canonical_make(text, expected):
    assert canonical_make(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("камри", "Camry"),
        ("5-series", "5 Series"),
        ("Х5", "X5"),
        ("그랜저", "Grandeur"),
        ("жук", None),
        ("rx-8", "RX-8"),
        ("rx8", "RX8"),
        ("", None),
    ],
)
def test_canonical_model(text, expected):
    assert canonical_model(text) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("хендай", ["hyundai"]),
        ("хундай", ["hyundai"]),
        ("хёндэ", ["hyundai"]),
        ("хенде", ["hyundai"]),
        ("бмв", ["bmw"]),
        ("соната", ["sonata"]),
        ("х5", ["x5"]),
        ("мерседес", ["mercedes-benz", "mercedes"]),
        ("крузер", ["cruiser"]),
        ("vw", ["volkswagen"]),
        ("с200", ["c200", "s200"]),
        ("москва", ["moskva"]),
        ("bmw", []),
        ("5", []),
        ("ь", []),
    ],
)
def test_latin_spellings(word, expected):
    assert latin_spellings(word) == expected
