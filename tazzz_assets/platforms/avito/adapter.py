"""Avito: fetched adverts, the mobile advert page, and an export without ids."""

import re
from collections.abc import Sequence
from typing import ClassVar

from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.errors import BadListing, NoListings, Refusal
from tazzz_assets.listings.identity import row_ids
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.observations import read_time
from tazzz_assets.listings.times import MOSCOW
from tazzz_assets.listings.values import dig, drive_of, gearbox_of, text, usual_characters
from tazzz_assets.platforms.adapter import AdvertUrls, Document, PlatformAdapter, Records, Row, RowParser
from tazzz_assets.platforms.avito import markup as avito_markup
from tazzz_assets.platforms.avito.advert import PAGE_DATA, decode_page_data, parse_advert
from tazzz_assets.platforms.avito.protocol import AvitoProtocol
from tazzz_assets.platforms.avito_drom_values import count, set_engine, set_price, set_year_made

_SITE_TITLE = re.compile(r"(?:Авито|Avito)$")
_REFUSAL_TITLE = "Доступ ограничен: проблема с IP"
_EXPORT_HEADINGS = frozenset(
    {
        "brand",
        "model",
        "engine",
        "horse_pwr",
        "trans",
        "gas",
        "drive",
        "build_year",
        "mileage_kms",
        "price_rub",
    }
)


class AvitoAdapter(PlatformAdapter):
    code = "avito"
    title = "Авито"
    country = "RU"
    currency = "RUB"
    advert_urls = AdvertUrls("avito.ru", r"^/(?:[^/?]+/avtomobili/[^/?]*_|items/)?(\d+)\?")
    photo_hosts = ("*.img.avito.st",)
    json_parsers: ClassVar = {RecordKind.DETAIL: parse_advert}
    protocol = AvitoProtocol()

    def read_document(self, document: Document) -> Records | None:
        if document.text.startswith(avito_markup.CARD_MARK):
            return Records([document.text], avito_markup.parse_card)
        if document.text.startswith(avito_markup.PAGE_MARK):
            return Records([document.text], avito_markup.parse_page)
        if document.html is None:
            return None
        node = document.html.css_first("title")
        title = (text(node.text()) if node else None) or ""
        if title.startswith(_REFUSAL_TITLE):
            raise Refusal("Avito refused access from this address")
        found = PAGE_DATA.search(document.text)
        if not _SITE_TITLE.search(title) and not (found and "avito.ru" in found[1]):
            return None
        if found is None:
            raise Refusal("an Avito page without its data: a challenge, or a layout that is not known")
        advert = dig(decode_page_data(found[1]), "item", "item")
        if not advert:
            raise NoListings("an Avito page that is not an advert")
        return Records([advert], parse_advert)

    def row_parser(self, headings: Sequence[str], file_name: str) -> RowParser | None:
        return _parse_row if _EXPORT_HEADINGS.issubset(headings) else None


def _parse_row(row: Row) -> Listing:
    stated = read_time(MOSCOW, row["date"]) if row.get("date") else {}
    row = {heading: usual_characters(row[heading]) for heading in _EXPORT_HEADINGS}
    # Where a title lacked its power and gearbox, the mileage slid into `engine` and the litres into `trans`.
    is_shifted = "км" in row["engine"]
    car = Listing(
        platform=AvitoAdapter.code,
        source_id="",
        kind=RecordKind.EXPORT,
        make_original=text(row["brand"]),
        model_original=text(row["model"]),
        mileage_km=count(row["mileage_kms"], "mileage"),
        power_hp=count(row["horse_pwr"], "power"),
        gearbox=gearbox_of(row["trans"]),
        drive=drive_of(row["drive"]),
        **stated,
    )
    if car.make_original is None or car.model_original is None:
        raise BadListing("the row names no make or no model")
    set_year_made(car, row["build_year"])
    set_price(car, row["price_rub"])
    set_engine(car, row["gas"], row["trans" if is_shifted else "engine"])
    # The date of the export is left out, so that a later export finds the same cars.
    car.source_id, car.priceless_id = row_ids(
        (car.make_original.casefold(), car.model_original.casefold(), car.year, car.mileage_km),
        car.price_amount,
        (car.fuel, car.displacement_cc, car.power_hp, car.gearbox, car.drive),
    )
    return car
