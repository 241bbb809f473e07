"""How the platforms differ: their share of the cars, what they leave unsaid, their photos and payloads."""

from collections.abc import Callable
from typing import NamedTuple

from infra.demo.generator import links
from infra.demo.generator.dice import Dice
from infra.demo.generator.payloads import avito, china, drom, encar, kbchachacha, rows
from tazzz_assets.listings.model import Listing


class Site(NamedTuple):
    platform: str
    share_pct: int
    photo_url: links.PhotoUrl
    usual_photo_count: int
    payload: Callable[[Dice, Listing, int], bytes]  # Takes the advert's number.
    missing_shares: dict[str, float]  # By field.
    mileage_step_km: int = 1
    states_litres: bool = False  # In place of the exact displacement.
    lease_share: float = 0
    placeholder_share: float = 0
    on_request_share: float = 0


_KOREAN_GAPS = {"power_hp": 1, "battery_kwh": 1, "doors_count": 1, "drive": 0.8}
_CHINESE_GAPS = {"generation": 1, "doors_count": 1, "seats_count": 0.3, "power_hp": 0.05, "month": 0.01}
_RUSSIAN_GAPS = {"month": 1, "model_year": 1, "seats_count": 1, "owners_count": 0.04, "color": 0.02}

SITES = (
    Site(
        "encar",
        34,
        links.encar_photo,
        24,
        encar.detail,
        _KOREAN_GAPS | {"vin": 0.15, "owners_count": 1, "seller_kind": 0.1},
        lease_share=0.085,
        placeholder_share=0.01,
    ),
    Site(
        "che168",
        18,
        links.che168_photo,
        12,
        china.che168_detail,
        _CHINESE_GAPS | {"vin": 0.2},
        mileage_step_km=100,
        states_litres=True,
        on_request_share=0.003,
    ),
    Site(
        "mobile_de",
        13,
        links.mobile_de_photo,
        14,
        rows.mobile_de_offer,
        {"generation": 0.9, "trim": 0.15, "model_year": 1, "vin": 1, "drive": 0.3, "owners_count": 0.4},
        mileage_step_km=10,
        on_request_share=0.003,
    ),
    Site(
        "avito",
        11,
        links.avito_photo,
        20,
        avito.advert_data,
        _RUSSIAN_GAPS | {"vin": 1},
        mileage_step_km=1000,
        states_litres=True,
        placeholder_share=0.003,
    ),
    Site(
        "dongchedi",
        10,
        links.dongchedi_photo,
        8,
        china.dongchedi_detail,
        _CHINESE_GAPS | {"vin": 1},
        mileage_step_km=100,
        states_litres=True,
        on_request_share=0.015,
    ),
    Site(
        "drom",
        8,
        links.drom_photo,
        16,
        drom.advert_page,
        _RUSSIAN_GAPS | {"vin": 0.7, "trim": 0.3},
        mileage_step_km=1000,
        states_litres=True,
    ),
    Site(
        "kbchachacha",
        4,
        links.kbchachacha_photo,
        20,
        kbchachacha.page,
        _KOREAN_GAPS | {"vin": 1, "seats_count": 0.9},
        lease_share=0.015,
    ),
    Site("tazzz", 2, links.tazzz_photo, 18, rows.plain_row, {"model_year": 1}, on_request_share=0.05),
)

SITE_OF_PLATFORM = {site.platform: site for site in SITES}

_SLOTS = [site for site in SITES for _ in range(site.share_pct)]
_STRIDE = 37  # Prime to the 100 slots: any 100 numbers in a row visit each once, and neighbours differ.


def site_of(number: int) -> Site:
    return _SLOTS[number * _STRIDE % len(_SLOTS)]
