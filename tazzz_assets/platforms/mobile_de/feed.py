"""One row of the mobile.de feed. Its labels are English, and its lists are JSON."""

import re
from typing import Any

from resources.parsing import PastLimit
from resources.parsing.json_text import parse_json
from tazzz_assets.listings.codes import Drive, RecordKind, SellerKind
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.values import dig, gearbox_of, text
from tazzz_assets.platforms.adapter import Row
from tazzz_assets.platforms.mobile_de import offer
from tazzz_assets.platforms.mobile_de.offer import figure

# The feed's other columns may be missing: people drop the sellers' details before they share it.
FEED_HEADINGS = frozenset(
    {"inner_id", "mark", "model", "title", "price_eur", "year", "first_registration", "km_age"}
    | {"engine_type", "horse_power", "displacement_orig", "transmission"}
)
_SELLER_KINDS = {
    "dealer": SellerKind.DEALER,
    "business": SellerKind.DEALER,
    "private seller": SellerKind.PRIVATE,
}
_DRIVES = {"Front wheel drive": Drive.FRONT, "Rear wheel drive": Drive.REAR, "Four-wheel drive": Drive.ALL}
# The feed's "van" is the site's people carrier, not the goods van that the word means elsewhere.
_BODY_TYPES = {"van": "van/minibus"}
_PARKING_AIDS = {
    "front": "front parking sensors",
    "rear": "rear parking sensors",
    "camera": "rear view camera",
}
_UPHOLSTERIES = {"alcantara", "cloth", "full leather", "imitation leather", "part leather", "velour"}
# `DE-57537 Wissen`, `SE-241 38 Eslov`, `NL-7679 VJ Langeveen`
_POSTCODE = re.compile(r"^(?:NL-\d{4} [A-Z]{2}|[A-Z]{2}-\S*(?: \d+)?) ")


def parse_feed_row(row: Row) -> Listing:
    def cell(heading: str) -> str | None:
        return text(row.get(heading))

    listing = offer.new_listing(RecordKind.EXPORT, row["inner_id"], row["mark"], row["model"], row["title"])
    offer.set_price(listing, row["price_eur"], "EUR")
    offer.set_first_registration(listing, row["first_registration"], row["year"])
    offer.set_engine(listing, cell("full_fuel_type") or cell("engine_type"), row["displacement_orig"])
    offer.set_place(listing, cell("seller_country"), _POSTCODE.sub("", cell("seller_address2") or ""))
    listing.power_hp = figure(row["horse_power"], "power") or None
    listing.mileage_km = figure(row["km_age"], "mileage")
    listing.gearbox = gearbox_of(row["transmission"])
    listing.body_type = _BODY_TYPES.get(row.get("body_type", ""), cell("body_type"))
    listing.color = cell("color")
    listing.seats_count = figure(cell("num_seats"), "seats") or None
    listing.owners_count = figure(cell("owners_count"), "owners") or None
    listing.seller_kind = _SELLER_KINDS.get(row.get("seller_type", ""))
    listing.photos = offer.photo_urls(dig(image, "url") for image in _json_list(row, "image_urls"))
    listing.inspection = offer.stated_defects(is_damaged=False, is_immobile=cell("ready_to_drive") == "f")
    listing.site_url = cell("url") or listing.site_url
    listing.dealer_url = cell("seller_url")

    features = [name for item in _json_list(row, "options") if isinstance(item, str) and (name := text(item))]
    drives = {_DRIVES[name] for name in features if name in _DRIVES}
    listing.drive = drives.pop() if len(drives) == 1 else None
    listing.options = [name for name in features if name not in _DRIVES] + _equipment_columns(row) or None
    return listing


def _json_list(row: Row, heading: str) -> list[Any]:
    try:
        items = parse_json(row.get(heading) or "[]")
    except (ValueError, PastLimit):
        items = None
    if not isinstance(items, list):
        raise BadListing(f"{heading} is not a JSON list")
    return items


def _equipment_columns(row: Row) -> list[str]:
    names = [row.get("climatisation"), row.get("airbags")]
    names += [_PARKING_AIDS.get(aid, aid) for aid in row.get("park_assists", "").split(", ")]
    upholstery = row.get("interior_design", "").partition(",")[0]
    if upholstery in _UPHOLSTERIES:
        names.append(f"{upholstery} upholstery")
    return [name for name in names if name and name != "no climatisation"]
