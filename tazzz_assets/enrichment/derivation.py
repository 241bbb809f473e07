"""All that a car gets from the glossary, under its corrections."""

from tazzz_assets.enrichment.body import classify_body
from tazzz_assets.enrichment.glossary import Glossary
from tazzz_assets.enrichment.translation import translate_car
from tazzz_assets.listings.derived import lift_corrections, restore_corrections
from tazzz_assets.listings.model import Car

# The columns from the glossary that an operator can correct.
CORRECTABLE_TERMS = ("make", "model", "body_class")


def derive_terms(car: Car, glossary: Glossary) -> None:
    lift_corrections(car, CORRECTABLE_TERMS)
    translate_car(car, glossary)
    car.body_class = classify_body(car, glossary)
    restore_corrections(car, CORRECTABLE_TERMS)
