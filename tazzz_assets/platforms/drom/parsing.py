"""Parsers of Drom's pages, which are read by their `data-ftid`s: a card of search results, and an advert."""

import re
from itertools import accumulate

from anyascii import anyascii
from selectolax.lexbor import LexborHTMLParser

from resources.parsing.html_tree import parse_html, select
from tazzz_assets.listings.codes import RecordKind, Status
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.values import drive_of, fuel_of, gearbox_of, steering_side_of, text
from tazzz_assets.platforms.replies import Markup, attributes, first_text, paragraphs
from tazzz_assets.platforms.russian import count, set_engine, set_price, set_year_made

LINK = re.compile(
    r"https?://(?P<city>[\w-]+)\.drom\.ru/(?:[\w-]+/)?(?P<make>[\w-]+)/[^/]+/(?P<id>\d{1,12})\.html"
)
TITLE = re.compile(r"(?:Продажа )?(?P<name>[^,]+), (?P<year>\d{4})(?: года?)?(?: во? (?P<place>.+))?")
_WORD = re.compile(r"[a-z]+")

CARD = '[data-ftid="bulls-list_bull"]'
CARD_MARKER = "<!--drom card-->"
PAGE_MARKER = "<!--drom advert-->"
SOLD = '[data-ftid="bull-page_bull-sold"]'
WITHDRAWN = '[data-ftid="bull-page_bull-withdrawn"]'
FACTS = 'table:has([data-ftid^="specification-"])'
_PRICE = '[data-ftid="bulletin-price"]'
_DESCRIPTION = '[data-ftid="info-full"]'
_SHORT_DESCRIPTION = '[data-ftid="info-short"]'
_CITY = '[data-ftid="city"]'
_GALLERY = '[data-ftid="bull-page_bull-gallery_thumbnails"]'
_VALUE = '[data-ftid="value"]'
PAGE_PARTS = ("h1", SOLD, WITHDRAWN, _PRICE, FACTS, _DESCRIPTION, _SHORT_DESCRIPTION, _CITY, _GALLERY)

_MILEAGE = re.compile(r"(?<![\d.,])(\d{1,3}(?: ?\d{3}){0,2}) (тыс\. )?км\b")
_POWER = re.compile(r"(\d{1,4}) л\. ?с\.")
_LITRES = re.compile(r"\d\.\d л\b")


def advert_link(markup: Markup) -> re.Match[str] | None:
    return next(filter(None, map(LINK.match, attributes(markup, "[href]", "href"))), None)


def parse_card(html: str) -> Listing:
    card = _without_controls(html)
    listing = _titled(RecordKind.SEARCH, card, first_text(card, '[data-ftid="bull_title"]'))
    set_price(listing, first_text(card, '[data-ftid="bull_price"]'))
    # `3.0 л (340 л.с.)`, `бензин`, `АКПП`, `4WD`, `45 000 км`; any may be absent.
    labels = [text(item.text()) or "" for item in select(card, '[data-ftid="bull_description-item"]')]
    facts = " ".join(labels)
    litres = _LITRES.search(facts)
    set_engine(listing, next(filter(fuel_of, labels), None), litres and litres[0])
    listing.power_hp = _power_hp(facts)
    listing.mileage_km = _mileage_km(facts)
    listing.gearbox = next(filter(None, map(gearbox_of, labels)), None)
    listing.drive = next(filter(None, map(drive_of, labels)), None)
    listing.city = first_text(card, '[data-ftid="bull_location"]')
    listing.photos = attributes(card, 'img[src^="https://"]', "src")[:1] or None
    return listing


def parse_page(html: str) -> Listing:
    page = _without_controls(html)

    def fact(name: str) -> str | None:
        return first_text(page, f'[data-ftid="specification-{name}"] {_VALUE}')

    listing = _titled(RecordKind.DETAIL, page, first_text(page, "h1"))
    if page.css_first(SOLD):
        listing.status = Status.SOLD
    elif page.css_first(WITHDRAWN):
        listing.status = Status.REMOVED
    set_price(listing, first_text(page, _PRICE))
    set_engine(listing, fact("engine"), fact("engine"))
    listing.power_hp = _power_hp(fact("power") or "")
    listing.mileage_km = _mileage_km(fact("mileage") or "")
    listing.gearbox = gearbox_of(fact("transmission"))
    listing.drive = drive_of(fact("drive"))
    listing.color = fact("color")
    listing.steering_side = steering_side_of(fact("wheel"))
    listing.owners_count = count(fact("owners"), "owners")
    listing.generation = fact("generation")
    listing.trim = fact("complectation")
    listing.city = (first_text(page, f"{_CITY} {_VALUE}") or "").partition(",")[0] or None
    listing.photos = attributes(page, f"{_GALLERY} a", "href") or None
    descriptions = (paragraphs(page, f"{block} {_VALUE}") for block in (_DESCRIPTION, _SHORT_DESCRIPTION))
    listing.description = next(filter(None, descriptions), None)
    return listing


def _without_controls(html: str) -> LexborHTMLParser:
    """Parses the HTML without the styles and buttons that the site puts inside its values."""
    markup = parse_html(html)
    markup.strip_tags(["style", "script", "button"])
    return markup


def _titled(kind: RecordKind, markup: Markup, title: str | None) -> Listing:
    link = advert_link(markup)
    if link is None:
        raise BadListing("the advert has no link with its id")
    names = TITLE.fullmatch(title or "")
    if names is None:
        raise BadListing(f"the title gives no car and year: {title!r:.80}")
    make, model = split_make_and_model(names["name"], link["make"])
    listing = Listing(
        platform="drom",
        source_id=link["id"],
        kind=kind,
        status=Status.ACTIVE,
        make_original=make,
        model_original=model,
        site_url=link[0],
    )
    set_year_made(listing, names["year"])
    return listing


def _power_hp(line: str) -> int | None:
    found = _POWER.search(line)
    return int(found[1]) if found else None


def _mileage_km(line: str) -> int | None:
    found = _MILEAGE.search(line)
    return int(found[1].replace(" ", "")) * (1000 if found[2] else 1) if found else None


def split_make_and_model(name: str, make_slug: str) -> tuple[str, str | None]:
    """Splits `Land Rover Defender`. The link's `land_rover` tells how many words are the make."""
    words = name.split(" ")
    beginnings = list(accumulate(map(latin_letters, words[:3])))
    make = latin_letters(make_slug)
    make_length = beginnings.index(make) + 1 if make in beginnings else 1
    return " ".join(words[:make_length]), " ".join(words[make_length:]) or None


def latin_words(name: str) -> list[str]:
    return _WORD.findall(anyascii(name).lower())


def latin_letters(name: str) -> str:
    return "".join(latin_words(name))
