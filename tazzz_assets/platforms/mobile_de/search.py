"""One result of a mobile.de search page. Its labels are German."""

import re
from typing import Any

from tazzz_assets.listings.codes import RecordKind, SellerKind
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.values import dig, gearbox_of, text
from tazzz_assets.platforms.mobile_de import offer
from tazzz_assets.platforms.mobile_de.offer import figure

_SELLER_KINDS = {"DEALER": SellerKind.DEALER, "FSBO": SellerKind.PRIVATE}  # For sale by owner.
_KILOWATTS = re.compile(r"^(\d{1,4}) kW")
_METRIC_POWER = re.compile(r"\(([\d.]{1,5}) (?:PS|hp)\)")


def parse_search_result(result: Any) -> Listing:
    def attribute(name: str) -> str | None:
        return text(dig(result, "attr", name))

    listing = offer.new_listing(
        RecordKind.SEARCH,
        advert_id=dig(result, "id"),
        make=dig(result, "make", "localized"),
        model=dig(result, "model", "localized"),
        title=dig(result, "title"),
    )
    gross = dig(result, "price", "grs")
    offer.set_price(listing, dig(gross, "amount"), text(dig(gross, "currency")) or "EUR")
    offer.set_first_registration(listing, attribute("fr"))
    offer.set_engine(listing, attribute("ft"), attribute("cc"))
    offer.set_place(listing, attribute("cn"), attribute("loc"))
    power = _METRIC_POWER.search(attribute("pw") or "")
    listing.power_hp = figure(power and power[1], "power") or None
    kilowatts = _KILOWATTS.search(attribute("pw") or "")
    listing.power_kw = float(kilowatts[1]) if kilowatts else None
    listing.mileage_km = figure(attribute("ml"), "mileage")
    listing.gearbox = gearbox_of(attribute("tr"))
    listing.body_type = attribute("c")
    listing.color = attribute("ecol")
    listing.seats_count = figure(attribute("sc"), "seats") or None
    listing.owners_count = figure(attribute("pvo"), "owners") or None
    listing.seller_kind = _SELLER_KINDS.get(str(dig(result, "contact", "enumType")))
    images = dig(result, "images")
    if isinstance(images, list):
        listing.photos = offer.photo_urls(dig(image, "uri") for image in images)
    listing.inspection = offer.stated_defects(
        is_damaged=dig(result, "hasDamage") is True, is_immobile=dig(result, "readyToDrive") is False
    )
    if listing.seller_kind is SellerKind.DEALER and (
        dealer_id := figure(dig(result, "sellerId"), "seller id")
    ):
        listing.dealer_url = f"https://home.mobile.de/home/redirect.html?customerId={dealer_id}"
    return listing
