import pytest

from tazzz_assets.enrichment.body import classify_body
from tazzz_assets.listings.model import Car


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
