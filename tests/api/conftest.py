from decimal import Decimal
from typing import NamedTuple

import pytest

from tazzz_assets.audience.changes.keys import create_key
from tazzz_assets.audience.market.refresh import refresh_market
from tests.fixtures.cars import RECORD, REPORT, listing, save
from tests.fixtures.visitors import ANNA, draft, published

SECRET = "Annas-secret"


class Site(NamedTuple):
    key: dict
    draft_id: int
    published_id: int
    alert_id: int


@pytest.fixture
def site(api, db):
    """Something for every route to show, and Anna's private data."""
    alert = api.post("/me/alerts", json={"name": SECRET, "make": "Hyundai"}, headers=ANNA).json()
    history = {"inspection": REPORT, "accident_record": RECORD, "vin": "KMHL341ABPA000001", "power_hp": 198}
    save(
        db,
        *(listing(number, mileage_km=50_000 + number, **history) for number in range(1, 9)),
        listing(9, platform="kbchachacha", make_original="기아", model_original="K8", **history),
    )
    save(db, listing(1, price_amount=Decimal(29_000_000)))
    api.put("/me/favorites/1", headers=ANNA)
    api.get("/cars/2", headers=ANNA)
    refresh_market(db)
    twin = {"make": "Hyundai", "model": "Grandeur", "year": 2023, "vin": history["vin"], "city": SECRET}
    return Site({"X-API-Key": create_key(db, "tests")}, draft(api, **twin), published(api, db), alert["id"])
