"""Avito's card in search results, and the data of its advert page."""

from html import escape

from msgspec.json import encode

from infra.demo.generator.dice import Dice
from infra.demo.generator.payloads.furniture import switches, widgets
from infra.demo.generator.payloads.russian import DRIVES, FUELS, WHEELS, slug, spaced
from tazzz_assets.listings.codes import Gearbox, SellerKind
from tazzz_assets.listings.model import Listing

_CARS_CATEGORY_ID = 9
_THUMBNAIL_SIZES = ("100x75", "140x105", "240x180", "432x324", "640x480")
_NETWORKS = ("vk", "ok", "tg", "wa", "mail", "native")
# In a title, and in the table.
_GEARBOXES: dict[Gearbox | None, tuple[str, str]] = {
    Gearbox.MANUAL: ("MT", "механика"),
    Gearbox.AUTOMATIC: ("AT", "автомат"),
    Gearbox.ROBOT: ("AMT", "робот"),
    Gearbox.CVT: ("CVT", "вариатор"),
    Gearbox.SINGLE_SPEED: ("AT", "автомат"),
}


def search_card(car: Listing, advert: int) -> str:
    name = "_".join(map(slug, (car.make_original, car.model_original)))
    facts = (
        f"{spaced(car.mileage_km)} км, {_engine(car)} ({car.power_hp} л.с.), "
        f"{(car.body_type or '').lower()}, {DRIVES[car.drive]}, {FUELS[car.fuel]}"
    )
    return (
        f'<div data-marker="item" data-item-id="{advert}"><img src="{(car.photos or [""])[0]}" alt="">'
        f'<a data-marker="item-title" href="/{slug(car.city)}/avtomobili/{name}_{car.year}_{advert}">'
        f'{escape(_title(car))}</a><meta itemprop="price" content="{car.price_amount or 0}">'
        f'<p data-marker="item-specific-params">{facts}</p></div>'
    )


def advert_data(dice: Dice, car: Listing, advert: int) -> bytes:
    facts = [
        ("brand", "Марка", car.make_original),
        ("model", "Модель", car.model_original),
        ("generation", "Поколение", car.generation),
        ("complectation", "Комплектация", car.trim),
        ("year", "Год выпуска", car.year),
        ("mileage", "Пробег", f"{spaced(car.mileage_km)} км"),
        ("vladeltsev_po_pts", "Владельцев по ПТС", car.owners_count),
        ("engine_type", "Тип двигателя", FUELS[car.fuel].capitalize()),
        ("engine", "Объём двигателя", _litres(car)),
        ("capacity", "Мощность", f"{car.power_hp} л.с."),
        ("transmission", "Коробка передач", _GEARBOXES[car.gearbox][1].capitalize()),
        ("drive", "Привод", DRIVES[car.drive].capitalize()),
        ("body_type", "Тип кузова", car.body_type),
        ("kolichestvo_dverey", "Количество дверей", car.doors_count),
        ("color", "Цвет", car.color),
        ("wheel", "Руль", WHEELS[car.steering_side].capitalize()),
    ]
    stated = [(key, title, str(value)) for key, title, value in facts if value]
    record = {
        "id": advert,
        "categoryId": _CARS_CATEGORY_ID,
        "title": _title(car),
        "time": dice.between(1_776_000_000, 1_780_000_000),
        "address": car.city,
        "userType": "company" if car.seller_kind is SellerKind.DEALER else "private",
        "sharing": {name: f"{car.site_url}?utm_campaign={name}&utm_medium=item_page" for name in _NETWORKS},
        "description": car.description,
        "parameters": {"flat": [{"title": title, "description": value} for _, title, value in stated]},
        "advertOptions": car.options,
        "images": [_renditions(dice, url) for url in car.photos or ()],
        "price": {"title": "Цена", "value": spaced(car.price_amount), "metric": "₽"},
        "seller": {"link": car.dealer_url, "userHash": dice.hexadecimal(32)},
        "stats": {"views": {"today": dice.between(0, 90), "total": dice.between(90, 5000)}},
        "firebaseParams": {key: value for key, _, value in stated},
        "features": switches("avito", 30),
        "guide": widgets("avito", 6),
        "seo": {"title": f"{_title(car)}: купить, {car.city}", "canonicalUrl": car.site_url},
    }
    return encode(record)


def _title(car: Listing) -> str:
    return f"{car.make_original} {car.model_original} {_engine(car)}, {car.year}, {spaced(car.mileage_km)} км"


def _engine(car: Listing) -> str:
    return f"{_litres(car)} {_GEARBOXES[car.gearbox][0]}".strip()


def _litres(car: Listing) -> str:
    return f"{car.displacement_cc / 1000:.1f}" if car.displacement_cc else ""


def _renditions(dice: Dice, url: str) -> dict[str, str]:
    return {size: url[:-12] + dice.token(12) for size in _THUMBNAIL_SIZES} | {"1280x960": url}
