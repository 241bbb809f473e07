"""The data of Avito's advert page."""

from msgspec.json import encode

from tazzz_assets.listings.model import Listing
from tazzz_assets.synthetic.dice import Dice
from tazzz_assets.synthetic.payloads.furniture import switches, widgets

_PHOTO_SIZES = ("100x75", "140x105", "240x180", "432x324", "640x480", "1280x960")
_NETWORKS = ("vk", "ok", "tg", "wa", "mail", "native")


def advert_data(dice: Dice, car: Listing, advert: int) -> bytes:
    title = f"{car.make_original} {car.model_original} {car.trim}, {car.year}, {car.mileage_km} км"
    parameters = {
        "Марка": car.make_original,
        "Модель": car.model_original,
        "Поколение": car.generation,
        "Модификация": car.trim,
        "Год выпуска": car.year,
        "Пробег": f"{car.mileage_km} км",
        "Владельцев по ПТС": car.owners_count,
        "Тип двигателя": car.fuel,
        "Мощность": f"{car.power_hp} л.с.",
        "Коробка передач": car.gearbox,
        "Привод": car.drive,
        "Тип кузова": car.body_type,
        "Цвет": car.color,
        "Руль": car.steering_side,
    }
    record = {
        "id": advert,
        "title": title,
        "time": dice.recent_moment(),
        "address": car.city,
        "userType": car.seller_kind,
        "sharing": {name: f"{car.site_url}?utm_campaign={name}&utm_medium=item_page" for name in _NETWORKS},
        "description": car.description,
        "parameters": {"flat": [{"title": name, "description": value} for name, value in parameters.items()]},
        "advertOptions": car.options,
        "images": [_renditions(dice, url) for url in car.photos or ()],
        "price": {"title": "Цена", "value": str(car.price_amount or 1), "metric": "₽"},
        "seller": {"link": car.dealer_url, "userHash": dice.hexadecimal(32)},
        "stats": {"views": {"today": dice.between(0, 90), "total": dice.between(90, 5000)}},
        "firebaseParams": switches("avito", 40),
        "guide": widgets("avito", 6),
        "seo": {"title": f"{title}: купить, {car.city}", "canonicalUrl": car.site_url},
    }
    return encode(record)


def _renditions(dice: Dice, url: str) -> dict[str, str]:
    return {size: url[:-12] + dice.token(12) for size in _PHOTO_SIZES}
