"""The advert inside an Avito page."""

import re
from typing import Any
from urllib.parse import unquote

from resources.parsing.json_text import parse_json
from tazzz_assets.listings.codes import RecordKind, SellerKind
from tazzz_assets.listings.errors import BadFile, BadListing
from tazzz_assets.listings.model import Finding, InspectionReport, Listing
from tazzz_assets.listings.values import dig, drive_of, gearbox_of, steering_side_of, text
from tazzz_assets.platforms.avito_drom_values import count, prose, set_engine, set_price, set_year_made

PAGE_DATA = re.compile(r'window\.__initialData__ ?= ?"([^"]*)')
_CARS_CATEGORY_ID = 9
# `seller.title` says "private person" even for a dealer.
_SELLER_KINDS = {"company": SellerKind.DEALER, "private": SellerKind.PRIVATE}
_PHOTO_SIZES = ("1280x960", "640x480", "432x324")
_EQUIPMENT = {
    "usilitel_rulya": "{}усилитель руля",
    "upravlenie_klimatom": "{}",
    "elektrosteklopodemniki": "Электростеклоподъёмники {}",
    "audiosistema": "Аудиосистема {}",
    "diski": "Диски {}",
}
_VIN = re.compile(r"[A-HJ-NPR-Z0-9]{17}")
_POWER_SUFFIX = re.compile(r" \(\d{1,4} л\.с\.\)$")
_REGION = re.compile(r"\b(?:область|обл|край|республика|округ|район|р-н|АО)\b", re.IGNORECASE)


def decode_page_data(page_data: str) -> Any:
    try:
        return parse_json(_unquoted(page_data))
    except ValueError as error:
        raise BadFile("the data in this Avito page is cut short or damaged") from error


def _unquoted(data: str) -> str:
    """As `unquote`, which loops in Python over each of a page's tens of thousands of escapes."""
    escaped = data.replace("\\", "\\\\").replace("%", "\\x")
    try:
        return escaped.encode("ascii").decode("unicode_escape").encode("latin-1").decode(errors="replace")
    except UnicodeError:  # A bare percent sign, or a letter that was not escaped.
        return unquote(data)


def parse_advert(advert: Any) -> Listing:
    advert_id = count(dig(advert, "id"), "id")
    if advert_id is None:
        raise BadListing("the advert has no id")
    if dig(advert, "categoryId") != _CARS_CATEGORY_ID:
        raise BadListing("the advert is not in the cars category")
    facts = _facts(advert)
    if not facts.get("brand"):
        raise BadListing("the advert names no make")
    vin = facts.get("VIN или номер кузова", "").upper()
    shop = text(dig(advert, "seller", "domain"))
    listing = Listing(
        platform="avito",
        source_id=str(advert_id),
        kind=RecordKind.DETAIL,
        make_original=facts["brand"],
        model_original=facts.get("model"),
        generation=facts.get("generation"),
        trim=text(f"{_POWER_SUFFIX.sub('', facts.get('modification', ''))} {facts.get('complectation', '')}"),
        mileage_km=count(facts.get("mileage"), "mileage"),
        power_hp=count(facts.get("capacity"), "power"),  # Sic: the litres are under `engine`.
        gearbox=gearbox_of(facts.get("transmission")),
        drive=drive_of(facts.get("drive")),
        body_type=facts.get("body_type"),
        color=facts.get("color"),
        doors_count=count(facts.get("kolichestvo_dverey"), "doors"),
        steering_side=steering_side_of(facts.get("wheel")),
        city=city_in_address(text(dig(advert, "address")) or ""),
        vin=vin if _VIN.fullmatch(vin) else None,
        owners_count=count(facts.get("vladeltsev_po_pts"), "owners"),
        seller_kind=_SELLER_KINDS.get(str(dig(advert, "userType"))),
        photos=[url for sizes in _items(advert, "images") if (url := _largest_photo(sizes))] or None,
        options=_options(facts) or None,
        description=prose(dig(advert, "description")),
        inspection=_stated_condition(facts.get("condition")),
        site_url=text(dig(advert, "seo", "canonicalUrl")),
        dealer_url=f"https://www.avito.ru/{shop}" if shop else None,
    )
    set_year_made(listing, facts.get("year"))
    set_price(listing, facts.get("itemPrice") or dig(advert, "price", "value"))
    set_engine(listing, facts.get("engine_type"), facts.get("engine"))
    return listing


def _items(advert: Any, *path: str) -> list[Any]:
    found = dig(advert, *path)
    return found if isinstance(found, list) else []


def _facts(advert: Any) -> dict[str, str]:
    """The analytics parameters by their keys, and the table that visitors see by its Russian titles."""
    analytics = dig(advert, "firebaseParams")
    pairs = [(dig(line, "title"), dig(line, "description")) for line in _items(advert, "parameters", "flat")]
    pairs += analytics.items() if isinstance(analytics, dict) else ()
    return {
        str(key): line
        for key, value in pairs
        if isinstance(value, str | int | float) and (line := text(value))
    }


def city_in_address(address: str) -> str | None:
    """An address runs from the region, which Moscow lacks, down to the house."""
    return next((text(part) for part in address.split(",") if not _REGION.search(part)), None)


def _largest_photo(sizes: Any) -> str | None:
    urls = (text(dig(sizes, size)) or "" for size in _PHOTO_SIZES)
    return next((url for url in urls if url.startswith("https://")), None)


def _options(facts: dict[str, str]) -> list[str]:
    names = (name.format(facts[key].rstrip("-")) for key, name in _EQUIPMENT.items() if key in facts)
    return [name[:1].upper() + name[1:] for name in names if name]


def _stated_condition(condition: str | None) -> InspectionReport | None:
    if condition is None:
        return None
    result = condition.lower()
    return InspectionReport(
        findings=[Finding("Со слов продавца", "Состояние", result, is_defect=result == "битый")]
    )
