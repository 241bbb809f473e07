"""An advert's page on mobile.de. It states a search result's facts under longer names."""

import re
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from resources.parsing.html_tree import select
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.values import dig, text
from tazzz_assets.platforms.mobile_de.search import parse_search_result
from tazzz_assets.platforms.replies import paragraphs

PAYLOAD_KEY = "mobileDeListing"
# The page's tag -> the search result's attribute.
_ATTRIBUTES = {
    "firstRegistration": "fr",
    "mileage": "ml",
    "power": "pw",
    "cubicCapacity": "cc",
    "transmission": "tr",
    "color": "ecol",
    "numSeats": "sc",
    "numberOfPreviousOwners": "pvo",
}
_PLACE = re.compile(r"(?P<country>[A-Z]{2})-\S+ (?P<city>.+)")


def payload_of(listing: dict[str, Any], page: LexborHTMLParser) -> dict[str, Any]:
    return {
        PAYLOAD_KEY: listing,
        "features": [text(item.text()) for item in select(page, '[data-testid="vip-features-list"] li')],
        "description": paragraphs(page, '[data-testid="vip-vehicle-description-text"]'),
    }


def parse_advert(payload: Any) -> Listing:
    advert = payload[PAYLOAD_KEY]
    facts = {dig(fact, "tag"): _value(dig(fact, "value")) for fact in advert["attributes"]}
    place = _PLACE.fullmatch(text(dig(advert, "contact", "address2")) or "")
    short_facts = {name: facts.get(tag) for tag, name in _ATTRIBUTES.items()} | {
        # A hybrid may give only its engine's fuel under `fuel`, and an electric car no `fuel` at all.
        "ft": f"{facts.get('fuel') or ''} {facts.get('envkv.engineType') or ''}",
        "cn": dig(advert, "contact", "country") or (place and place["country"]),
        "loc": place and place["city"],
        "c": advert.get("category"),
    }
    listing = parse_search_result(advert | {"attr": short_facts})
    listing.kind = RecordKind.DETAIL
    listing.options = [feature for feature in payload["features"] if feature] or None
    listing.description = payload["description"]
    return listing


def _value(value: object) -> str | None:
    return text(", ".join(map(str, value)) if isinstance(value, list) else value)
