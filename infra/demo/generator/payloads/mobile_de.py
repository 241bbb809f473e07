"""mobile.de's search result, and the data of its advert page. The generator keeps the feed's row instead."""

from typing import Any

from infra.demo.generator.links import dealer_number
from tazzz_assets.listings.codes import Fuel, Gearbox, HybridKind, SellerKind
from tazzz_assets.listings.model import Listing

_KW_A_HP = 0.7355
_FUELS: dict[object, str] = {
    Fuel.PETROL: "Benzin",
    Fuel.DIESEL: "Diesel",
    Fuel.ELECTRIC: "Elektro",
    Fuel.HYBRID: "Hybrid (Benzin/Elektro)",
}
_GEARBOXES = {Gearbox.MANUAL: "Schaltgetriebe", Gearbox.ROBOT: "Halbautomatik"}
# A search result's key -> the advert page's.
_TAGS = {
    "fr": "firstRegistration",
    "ml": "mileage",
    "pw": "power",
    "cc": "cubicCapacity",
    "ft": "fuel",
    "tr": "transmission",
    "ecol": "color",
    "sc": "numSeats",
    "pvo": "numberOfPreviousOwners",
}


def headline(car: Listing) -> str:
    return " ".join(filter(None, (car.make_original, car.model_original, car.generation, car.trim)))


def search_result(car: Listing, advert: int) -> dict[str, Any]:
    return _offer(car, advert) | {
        "attr": _attributes(car) | {"c": car.body_type, "cn": car.country, "loc": car.city}
    }


def advert_data(car: Listing, advert: int) -> dict[str, Any]:
    offer = _offer(car, advert)
    offer["contact"] |= {"country": car.country, "address2": f"DE-{10_000 + advert % 89_999} {car.city}"}
    return offer | {
        "attributes": [{"tag": _TAGS[key], "value": each} for key, each in _attributes(car).items()]
    }


def _offer(car: Listing, advert: int) -> dict[str, Any]:
    return {
        "id": advert,
        "title": headline(car),
        "category": car.body_type,
        "make": {"localized": car.make_original},
        "model": {"localized": car.model_original},
        "price": {"grs": {"amount": int(car.price_amount or 0), "currency": "EUR"}},
        "contact": {"enumType": "DEALER" if car.seller_kind is SellerKind.DEALER else "FSBO"},
        "sellerId": dealer_number(car.dealer_url),
        "images": [{"uri": url.removeprefix("https://")} for url in car.photos or ()],
    }


def _attributes(car: Listing) -> dict[str, str]:
    plug = ", Plug-in-Hybrid" if car.hybrid_kind is HybridKind.PLUG_IN else ""
    values = {
        "fr": f"{car.month:02}/{car.year}",
        "ml": _with_unit(car.mileage_km, "km"),
        "pw": f"{round((car.power_hp or 0) * _KW_A_HP)}\xa0kW\xa0({car.power_hp}\xa0PS)",
        "cc": _with_unit(car.displacement_cc, "cm³"),
        "ft": _FUELS[car.fuel] + plug,
        "tr": _GEARBOXES.get(car.gearbox or Gearbox.AUTOMATIC, "Automatik"),
        "ecol": car.color,
        "sc": car.seats_count,
        "pvo": car.owners_count,
    }
    return {key: str(value) for key, value in values.items() if value}


def _with_unit(figure: int | None, unit: str) -> str | None:
    return f"{figure:,}\xa0{unit}".replace(",", ".") if figure else None
