"""Avito's desktop pages, read by their `data-marker`s: a card of search results, and an advert."""

import re

from resources.parsing.html_tree import parse_html, select
from tazzz_assets.listings.codes import RecordKind, Status
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.values import dig, drive_of, fuel_of, gearbox_of, steering_side_of, text
from tazzz_assets.platforms.adapter import Advert
from tazzz_assets.platforms.avito.advert import city_in_address
from tazzz_assets.platforms.avito_drom_values import count, set_engine, set_price, set_year_made
from tazzz_assets.platforms.replies import attributes, first_text, paragraphs
from tazzz_assets.platforms.requests import advert_path, is_advert_id

SITE = "https://www.avito.ru"
ADVERT_PATH = re.compile(r"/[a-z0-9_-]{1,100}/avtomobili/[A-Za-z0-9_.-]{0,200}_(?P<id>[0-9]{1,20})")
CARD = '[data-marker="item"]'
CARD_MARK = "<!--avito card-->"
PAGE_MARK = "<!--avito advert-->"
ADVERT_ID = '[data-marker="item-view/item-id"]'
CLOSED = '[data-marker="item-view/closed-warning"]'
_HEADING = '[data-marker="item-view/title-info"]'
_PRICE = '[data-marker="item-view/item-price"]'
_FACTS = '[data-marker="item-view/item-params"]'
_DESCRIPTION = '[data-marker="item-view/item-description"]'
_ADDRESS = '[itemprop="address"]'
_PHOTOS = '[data-marker^="image-frame"] img, [data-marker^="image-preview"] img'
_CANONICAL = 'link[rel="canonical"]'
PAGE_PARTS = (ADVERT_ID, _HEADING, _PRICE, _FACTS, _DESCRIPTION, _ADDRESS, _CANONICAL)
PHOTO_FRAMES = '[data-marker^="image-frame"], [data-marker^="image-preview"]'

# `KIA Sorento 2.4 AT, 2012, 93 000 км`. An electric car has no litres, and a new one no mileage.
_TITLE = re.compile(
    r"(?:Новый )?(?P<make>ВАЗ \(LADA\)|Land Rover|Alfa Romeo|Aston Martin|Great Wall|Lynk & Co|Li Auto|\S+) "
    r"(?P<model>[^,]+?)(?: (?P<litres>\d\.\d))?(?: (?P<gearbox>AT|MT|AMT|CVT))?"
    r"(?:, битый)?, (?P<year>\d{4})\b(?P<rest>.*)",
    re.IGNORECASE,
)
_MILEAGE = re.compile(r"(?<![\d.])(\d{1,3}(?: ?\d{3}){0,2}) км\b")
_POWER = re.compile(r"(\d{1,4}) л\. ?с\.")


def parse_card(html: str) -> Listing:
    card = parse_html(html)
    title = '[data-marker="item-title"]'
    listing, litres = _titled(
        RecordKind.SEARCH, dig(attributes(card, CARD, "data-item-id"), 0), first_text(card, title)
    )
    listing.site_url = _site_url(attributes(card, title, "href"), listing.source_id)
    set_price(listing, dig(attributes(card, 'meta[itemprop="price"]', "content"), 0))
    # `93 000 км, 2.4 AT (175 л.с.), внедорожник, полный, бензин`
    facts = first_text(card, '[data-marker="item-specific-params"]') or ""
    labels = facts.split(", ")
    listing.mileage_km = _figure(_MILEAGE, facts) or listing.mileage_km
    listing.power_hp = _figure(_POWER, facts)
    listing.drive = next(filter(None, map(drive_of, labels)), None)
    set_engine(listing, next(filter(fuel_of, labels), None), litres)
    listing.photos = attributes(card, 'img[src^="https://"]', "src")[:1] or None  # Later ones may be logos.
    return listing


def parse_page(html: str) -> Listing:
    page = parse_html(html)
    advert_id = re.search(r"\d+", first_text(page, ADVERT_ID) or "")
    listing, litres = _titled(RecordKind.DETAIL, advert_id and advert_id[0], first_text(page, _HEADING))
    lines = ((text(item.text()) or "").partition(":") for item in select(page, f"{_FACTS} li"))
    facts = {label.strip(): value.strip() for label, _, value in lines}
    listing.site_url = _site_url(attributes(page, _CANONICAL, "href"), listing.source_id)
    set_price(listing, dig(attributes(page, _PRICE, "content"), 0) or first_text(page, _PRICE))
    set_engine(listing, facts.get("Тип двигателя"), facts.get("Объём двигателя") or litres)
    listing.generation = facts.get("Поколение")
    listing.trim = facts.get("Комплектация")
    listing.mileage_km = count(facts.get("Пробег"), "mileage") or listing.mileage_km
    listing.power_hp = _figure(_POWER, f"{facts.get('Модификация')} {facts.get('Мощность')}")
    listing.gearbox = gearbox_of(facts.get("Коробка передач")) or listing.gearbox
    listing.drive = drive_of(facts.get("Привод"))
    listing.body_type = facts.get("Тип кузова")
    listing.color = facts.get("Цвет")
    listing.steering_side = steering_side_of(facts.get("Руль"))
    listing.owners_count = count(facts.get("Владельцев по ПТС"), "owners")
    listing.city = city_in_address(first_text(page, _ADDRESS) or "")
    listing.photos = attributes(page, _PHOTOS, "src") or None
    listing.description = paragraphs(page, _DESCRIPTION)
    return listing


def _titled(kind: RecordKind, advert_id: str | None, title: str | None) -> tuple[Listing, str | None]:
    """What a title tells. The litres come apart, since they are set together with the fuel."""
    if not advert_id or not is_advert_id(advert_id):
        raise BadListing("the advert has no id")
    names = _TITLE.fullmatch((title or "")[:300])
    if names is None:
        raise BadListing(f"the title gives no make, model and year: {title!r:.80}")
    listing = Listing(
        platform="avito",
        source_id=advert_id,
        kind=kind,
        status=Status.ACTIVE,
        make_original=names["make"],
        model_original=names["model"],
        gearbox=gearbox_of(names["gearbox"]),
        mileage_km=_figure(_MILEAGE, names["rest"]),
    )
    set_year_made(listing, names["year"])
    return listing, names["litres"]


def _figure(pattern: re.Pattern[str], line: str) -> int | None:
    found = pattern.search(line)
    return count(found[1], "a figure") if found else None


def _site_url(links: list[str], advert_id: str) -> str | None:
    path = advert_path(Advert(advert_id, site_url=dig(links, 0)), ADVERT_PATH)
    return path and SITE + path
