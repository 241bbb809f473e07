"""The records of one generated car."""

from decimal import Decimal
from random import Random

from tazzz_assets.listings.codes import Fuel, PriceKind, RecordKind, Status
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.platforms.registry import REGISTRY

_MODELS = (("Toyota", "Camry"), ("Kia", "Sportage"), ("BMW", "X5"), ("Hyundai", "Tucson"))
_PRICES = {"KRW": 25_000_000, "CNY": 130_000, "EUR": 22_000, "RUB": 2_500_000}


def synthetic_listings(seed: int, number: int) -> list[Listing]:
    rng = Random(f"{seed}/{number}")
    adapters = list(REGISTRY)
    adapter = adapters[number % len(adapters)]
    make, model = rng.choice(_MODELS)
    listing = Listing(
        kind=RecordKind.DETAIL,
        platform=adapter.code,
        source_id=f"synthetic-{seed}-{number}",
        is_synthetic=True,
        status=Status.ACTIVE,
        make_original=make,
        model_original=model,
        year=rng.randint(2012, 2025),
        mileage_km=rng.randint(5_000, 200_000),
        fuel=Fuel.PETROL,
        price_kind=PriceKind.SALE,
        price_amount=Decimal(_PRICES[adapter.currency] * rng.randint(50, 150) // 100),
        price_currency=adapter.currency,
        country=adapter.country,
    )
    return [listing]
