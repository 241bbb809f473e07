"""The recorded imports, priced from their own facts and the table of vehicles, with no estimate."""

from collections import Counter

import pytest
from msgspec.structs import replace

from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.enrichment.vehicle_facts import derive_vehicle_facts
from tazzz_assets.ingest.saving.merge import ATTACHED, merge_facts, rank_of
from tazzz_assets.ingest.saving.save import derive
from tazzz_assets.listings.landed import Charge
from tazzz_assets.listings.model import Car
from tazzz_assets.money.estimates import customs_inputs
from tazzz_assets.money.tariffs import state_charges
from tests.tazzz_assets.money.priced import R3, rates_on

pytestmark = pytest.mark.slow

PLATFORMS = {"encar", "kbchachacha", "che168", "dongchedi", "mobile_de"}
RATES = rates_on("2026-11-12", R3 | {"USD": "82.6617"})


@pytest.fixture(scope="module")
def priced_cars(recorded_listings):
    cars = {}
    for listing in sorted(recorded_listings, key=rank_of):
        if listing.platform in PLATFORMS and listing.kind not in ATTACHED:
            blank = Car(platform=listing.platform, source_id=listing.source_id)
            merge_facts(
                cars.setdefault((listing.platform, listing.source_id), blank), listing, is_thinner=False
            )
    priced = [car for car in cars.values() if car.sale_amount]
    for car in priced:
        car.options = None  # Translating them is most of the work, and no price depends on them.
        derive(car, None, shipped_glossary(), RATES)
    return priced


def recycling_fees_rub(car, age):
    """Returns the fee of each plausible engine, at one age so that a doubt of the age does not help."""
    declared = customs_inputs(car).declarations(age)
    return [
        state_charges(each, 1, RATES.rub_per_unit("EUR"), RATES.tariffs[0])[Charge.RECYCLING]
        for each in declared
    ]


def test_95_percent_of_each_platforms_priced_cars_have_a_landed_price(priced_cars):
    priced = Counter(car.platform for car in priced_cars)
    landed = Counter(car.platform for car in priced_cars if car.landed_price_rub)
    shares = {platform: landed[platform] / priced[platform] for platform in PLATFORMS}
    assert min(shares.values()) >= 0.95, shares


def test_with_its_power_hidden_at_most_1_percent_land_outside_their_range(priced_cars):
    stating = [car for car in priced_cars if car.power_hp and car.landed_price_rub]
    tried, wrong = 0, Counter()
    for car in stating:
        hidden = replace(car, power_hp=None, power_kw=None)
        derive_vehicle_facts(hidden, shipped_glossary())
        if not customs_inputs(hidden).obstacles:
            tried += 1
            fees = recycling_fees_rub(hidden, car.landing.age_band)
            wrong[car.model_family] += not min(fees) <= car.landing.charges_rub[Charge.RECYCLING] <= max(fees)
    assert tried >= 0.9 * len(stating), "a table that abstains is never wrong"
    assert wrong.total() <= 0.01 * tried, wrong.most_common(10)
