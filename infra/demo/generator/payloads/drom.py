"""Drom's card in search results, and its advert page. Neither was ever recorded."""

from html import escape

from infra.demo.generator.dice import Dice
from infra.demo.generator.payloads.russian import DRIVES, FUELS, WHEELS, slug, spaced
from tazzz_assets.listings.codes import Drive, Gearbox, Status
from tazzz_assets.listings.model import Listing

_GEARBOXES: dict[Gearbox | None, str] = {
    Gearbox.MANUAL: "механика",
    Gearbox.AUTOMATIC: "АКПП",
    Gearbox.ROBOT: "робот",
    Gearbox.CVT: "вариатор",
    Gearbox.SINGLE_SPEED: "редуктор",
}
_DRIVES = DRIVES | {Drive.ALL: "4WD"}


def search_card(car: Listing, advert: int) -> str:
    # The adapter knows an advert by a link to Drom itself, and asks for only its path.
    link = f"https://auto.drom.ru/{slug(car.make_original)}/{slug(car.model_original)}/{advert}.html"
    engine = f"{_litres(car)} ({car.power_hp} л.с.)" if car.displacement_cc else f"{car.power_hp} л.с."
    facts = [f"{fact}," for fact in (engine, FUELS[car.fuel], _GEARBOXES[car.gearbox], _DRIVES[car.drive])]
    return (
        f'<div data-ftid="bulls-list_bull"><img src="{(car.photos or [""])[0]}" alt="">'
        f'<a data-ftid="bull_title" href="{link}">{car.make_original} {car.model_original}, {car.year}</a>'
        + "".join(_span("bull_description-item", fact) for fact in (*facts, f"{spaced(car.mileage_km)} км"))
        + f"{_span('bull_price', spaced(car.price_amount))}{_span('bull_location', car.city)}</div>"
    )


def advert_page(dice: Dice, car: Listing, advert: int) -> bytes:
    """In UTF-8, as a raw payload is kept. The site sends windows-1251."""
    heading = f"Продажа {car.make_original} {car.model_original}, {car.year} год"
    facts = {
        "engine": f"{FUELS[car.fuel]}, {_litres(car)}" if car.displacement_cc else FUELS[car.fuel],
        "power": f"{car.power_hp} л.с.",
        "transmission": _GEARBOXES[car.gearbox],
        "drive": _DRIVES[car.drive],
        "color": car.color,
        "mileage": f"{spaced(car.mileage_km)} км",
        "owners": car.owners_count,
        "wheel": WHEELS[car.steering_side],
        "generation": car.generation,
        "complectation": car.trim,
    }
    lines = [
        f"<!DOCTYPE html><html><head><title>{heading} — Дром</title></head><body><h1>{heading}</h1>",
        '<div data-ftid="bull-page_bull-sold">Автомобиль продан</div>' if car.status is Status.SOLD else "",
        f'<div data-ftid="bulletin-price">{spaced(car.price_amount)}\xa0₽</div><table>',
        *(
            f'<tr data-ftid="specification-{name}"><td data-ftid="value">{value}</td></tr>'
            for name, value in facts.items()
            if value
        ),
        f'</table><div data-ftid="info-full">{_span("value", car.description)}</div>',
        f'<div data-ftid="city">{_span("value", car.city)}</div>',
        f"<p>Объявление {advert} от {dice.recent_day():%d.%m.%Y}. {'; '.join(car.options or ())}</p>",
        '<div data-ftid="bull-page_bull-gallery_thumbnails">',
        *(f'<a href="{url}"></a>' for url in car.photos or ()),
        "</div></body></html>",
    ]
    return "\n".join(lines).encode()


def _litres(car: Listing) -> str:
    return f"{(car.displacement_cc or 0) / 1000:.1f} л"


def _span(mark: str, text: str | None) -> str:
    content = escape(text or "").replace("\n", "<br>")
    return f'<span data-ftid="{mark}">{content}</span>'
