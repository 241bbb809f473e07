"""The platforms whose fullest known record is a table row: mobile.de and the site's own."""

from msgspec.json import encode
from msgspec.structs import replace

from infra.demo.generator.dice import Dice
from infra.demo.generator.payloads.drom import advert_page
from infra.demo.generator.payloads.mobile_de import headline
from tazzz_assets.listings.codes import Drive, Fuel, SellerKind
from tazzz_assets.listings.model import Listing

drom_row = advert_page  # Its earlier name.

_DRIVES = {Drive.FRONT: "Front wheel drive", Drive.REAR: "Rear wheel drive", Drive.ALL: "Four-wheel drive"}


def mobile_de_offer(dice: Dice, car: Listing, advert: int) -> bytes:
    row = {
        "inner_id": advert,
        "mark": car.make_original,
        "model": car.model_original,
        "title": headline(car),
        "url": car.site_url,
        "price_eur": car.price_amount,
        "first_registration": f"{car.month:02}/{car.year}",
        "year": car.year,
        "km_age": car.mileage_km,
        "color": car.color,
        "owners_count": car.owners_count,
        "engine_type": car.fuel,
        "full_fuel_type": f"{car.hybrid_kind} hybrid (petrol/electric)" if car.fuel is Fuel.HYBRID else None,
        "displacement_orig": car.displacement_cc,
        "horse_power": car.power_hp,
        "body_type": car.body_type,
        "transmission": car.gearbox,
        "num_seats": car.seats_count,
        "doors_count": car.doors_count,
        "description": car.description,
        "seller_type": "dealer" if car.seller_kind is SellerKind.DEALER else "private seller",
        "seller_url": car.dealer_url,
        "seller_address2": f"DE-{dice.digits(5)} {car.city}",
        "seller_total_score": dice.between(35, 50) / 10,
        "created_at": dice.recent_moment(),
        # The feed keeps JSON inside its cells.
        "options": encode([*(car.options or ()), *([_DRIVES[car.drive]] if car.drive else ())]).decode(),
        "image_urls": encode([{"url": url} for url in car.photos or ()]).decode(),
    }
    return encode({heading: "" if cell is None else str(cell) for heading, cell in row.items()})


def plain_row(dice: Dice, car: Listing, advert: int) -> bytes:
    """The plain table's columns are the model's own fields."""
    return encode(replace(car, source_id=str(advert)))
