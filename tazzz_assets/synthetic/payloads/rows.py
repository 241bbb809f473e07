"""The platforms whose fullest known record is a table row: mobile.de, Drom and the site's own."""

from msgspec.json import encode
from msgspec.structs import replace

from tazzz_assets.listings.model import Listing
from tazzz_assets.synthetic.dice import Dice


def mobile_de_offer(dice: Dice, car: Listing, advert: int) -> bytes:
    row = {
        "inner_id": advert,
        "mark": car.make_original,
        "model": car.model_original,
        "title": f"{car.make_original} {car.model_original} {car.trim or ''}",
        "url": car.site_url,
        "price_eur": car.price_amount,
        "first_registration": f"{car.month:02}/{car.year}",
        "km_age": car.mileage_km,
        "color": car.color,
        "owners_count": car.owners_count,
        "engine_type": car.fuel,
        "displacement_orig": car.displacement_cc,
        "horse_power": car.power_hp,
        "body_type": car.body_type,
        "transmission": car.gearbox,
        "num_seats": car.seats_count,
        "doors_count": car.doors_count,
        "description": car.description,
        "seller_type": car.seller_kind,
        "seller_url": car.dealer_url,
        "seller_address2": f"DE-{dice.digits(5)} {car.city}",
        "seller_total_score": dice.between(35, 50) / 10,
        "created_at": dice.recent_moment(),
        # The feed keeps JSON inside its cells.
        "options": encode(car.options).decode(),
        "image_urls": encode([{"url": url} for url in car.photos or ()]).decode(),
    }
    return encode(row)


def drom_row(dice: Dice, car: Listing, advert: int) -> bytes:
    row = {
        "Id": advert,
        "Url": car.site_url,
        "Date": dice.recent_day(),
        "Name": f"Продажа {car.make_original} {car.model_original}, {car.year} год, {car.city}",
        "Price": f"{car.price_amount} ₽",
        "Engine": f"{car.fuel}, {(car.displacement_cc or 0) / 1000} л",
        "HorsePower": f"{car.power_hp} л.с.",
        "GearBox": car.gearbox,
        "Transmission": car.drive,
        "Color": car.color,
        "Mileage": car.mileage_km,
        "Generation": car.generation,
        "Complectation": car.trim,
        "Description": car.description,
        "Options": "; ".join(car.options or ()),
        "Photos": " ".join(car.photos or ()),
    }
    return encode(row)


def plain_row(dice: Dice, car: Listing, advert: int) -> bytes:
    """The plain table's columns are the model's own fields."""
    return encode(replace(car, source_id=str(advert)))
