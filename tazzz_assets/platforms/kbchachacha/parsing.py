"""Parsers of KB Chachacha's HTML: a card of search results, and a detail page with the car's history."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from resources.parsing.html_tree import parse_html, select
from resources.parsing.json_text import parse_json
from tazzz_assets.listings.codes import PriceKind, RecordKind, SellerKind, Status, YearBasis
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import AccidentRecord, Finding, InspectionReport, Listing
from tazzz_assets.listings.values import dig, number, text
from tazzz_assets.platforms.kbchachacha.titles import split_title
from tazzz_assets.platforms.korean import (
    GEARBOXES,
    WON_PER_MAN,
    city_of,
    set_fuel,
    set_lease,
    set_names,
    set_price,
)
from tazzz_assets.platforms.replies import Markup

_NONE = "없음"
_NO_CLAIMS, _HAS_CLAIMS = "사고없음", "사고있음"
_LEGAL_ITEMS = ("전손이력", "침수이력", "용도이력", "압류", "저당", "세금미납")
_REPAIRS = {"판금/용접": "판금/용접 부위", "교환": "교환 부위"}

_ADVERT_URL = "https://www.kbchachacha.com/public/car/detail.kbc?carSeq={}"
CARD = "div.area[data-car-seq]"

_ADVERT_ID = re.compile("[0-9]{1,12}")
_ID_IN_URL = re.compile("carSeq=([0-9]+)")
_REGISTERED = re.compile(r"(?<!\d)(\d\d)(?:/|년) ?(\d\d?)(?:식|월)")
_MODEL_YEAR = re.compile(r"(\d\d)년형")
_NAME_HEAD = re.compile(r"(?:\([^()]{1,20}\) ?)?(\S{1,40}) (.{1,200})")  # (plate)make model
_LEASE = re.compile(r"리스|렌트|월 ?\d")
_OPTION_PLACES = re.compile(r"([^()]{1,100}?) ?\(([^()]{0,100})\)")
_UNSTATED = "정보없음"
_LENIENT_JSON = json.JSONDecoder(strict=False)


def parse_card(html: str) -> Listing:
    card = parse_html(html)
    area = card.css_first(CARD)
    listing = _advert(RecordKind.SEARCH, area.attributes["data-car-seq"] if area else None)
    set_names(listing, *split_title(_text_at(card, "strong.tit") or ""))
    for fact in _texts_at(card, ".data-line span"):
        if fact.lower().endswith("km"):
            listing.mileage_km = _figure(fact, "mileage") or None
        elif fact[0].isdigit():
            _set_years(listing, fact)
        else:
            listing.city = city_of(fact)
    card.strip_tags(["del"])  # The price before a discount.
    _set_price(listing, _text_at(card, ".pay"))
    listing.photos = _photo_urls([image.attributes.get("src") for image in card.css(".item__img img")])
    return listing


def parse_detail(html: str) -> Listing:
    page = parse_html(html)
    product = _product(page)
    advert_id = _ID_IN_URL.search(str(dig(product, "offers", "url")))
    listing = _advert(RecordKind.DETAIL, advert_id[1] if advert_id else None)
    if str(dig(product, "offers", "availability")).endswith(("SoldOut", "OutOfStock")):
        listing.status = Status.SOLD

    table = _labelled(page, ".detail-info-table th")
    facts = {label: value for label, value in table.items() if value != _UNSTATED}
    set_fuel(listing, facts.get("연료"), _figure(facts.get("배기량"), "displacement"))
    set_names(listing, *_detail_names(page))
    _set_years(listing, facts.get("연식", ""))
    _set_detail_price(listing, page, product)
    listing.mileage_km = _figure(facts.get("주행거리"), "mileage") or None
    listing.gearbox = GEARBOXES.get(facts.get("변속기", ""))
    listing.body_type = facts.get("차종")
    listing.color = facts.get("색상")
    listing.city = _detail_city(page)
    if (_text_at(page, ".dealer-cnt .name") or "").endswith("딜러"):
        listing.seller_kind = SellerKind.DEALER
    images = product.get("image")
    listing.photos = _photo_urls(images if isinstance(images, list) else [images])
    listing.options = list(dict.fromkeys(_options(page))) or None
    listing.description = "\n".join(_lines(page.css_first(".dealer-scroll"))) or None

    history = _labelled(page, ".detail-info02 dt")
    insurance_verdict = _text_at(page, "#btnCarHistoryView2")
    listing.owners_count = _owners_count(history)
    listing.accident_record = _accident_record(insurance_verdict, history)
    listing.inspection = _legal_checks(insurance_verdict, history | facts)
    listing.diagnosis = _diagnosis(page)
    return listing


def _advert(kind: RecordKind, advert_id: str | None) -> Listing:
    if advert_id is None or not _ADVERT_ID.fullmatch(advert_id):
        raise BadListing("the advert's id (carSeq) is missing or is not a number")
    return Listing(
        platform="kbchachacha",
        kind=kind,
        source_id=advert_id,
        status=Status.ACTIVE,
        site_url=_ADVERT_URL.format(advert_id),
    )


def _product(page: LexborHTMLParser) -> dict[str, Any]:
    for script in page.css('script[type="application/ld+json"]'):
        try:
            data = parse_json(script.text(), _LENIENT_JSON)
        except ValueError:
            continue
        if isinstance(data, dict) and data.get("@type") == "Product":
            return data
    raise BadListing("the page has no readable Product data (JSON-LD)")


def _lines(node: LexborNode | None) -> list[str]:
    if node is None:
        return []
    return [line for line in map(text, node.text(separator="\0").split("\0")) if line]


def _detail_names(page: LexborHTMLParser) -> tuple[str, str, str | None]:
    head, *trim = _lines(page.css_first(".car-buy-name")) or [""]
    names = _NAME_HEAD.fullmatch(head)
    if names is None:
        raise BadListing("the page's heading does not name a make and a model")
    return names[1], names[2], " ".join(trim) or None


def _detail_city(page: LexborHTMLParser) -> str | None:
    for line in _texts_at(page, ".map-txt p"):
        label, _, address = line.partition(":")
        if label.strip() == "주소" and (city := city_of(address)):
            return city
    return city_of(dig(_texts_at(page, ".car-buy-share .txt-info span"), 3))


def _set_years(listing: Listing, dates: str) -> None:
    """Reads `22/09식(23년형)` and `12년06월(13년형)`."""
    if registered := _REGISTERED.search(dates):
        month = int(registered[2])
        if month > 12:
            raise BadListing(f"the first registration {registered[0]!r} has no such month")
        listing.year, listing.month = _full_year(registered[1]), month or None
        listing.year_basis = YearBasis.REGISTRATION
    if model_year := _MODEL_YEAR.search(dates):
        listing.model_year = _full_year(model_year[1])


def _full_year(two_digits: str) -> int:
    year = int(two_digits)
    return year + (1900 if year >= 60 else 2000)


def _set_price(listing: Listing, label: str | None) -> None:
    if label is None:
        return
    man = _figure(label, "price")
    if _LEASE.search(label):
        set_lease(listing, _figure(label.partition("월")[2], "monthly fee"))
    elif man is None:
        listing.price_kind = PriceKind.ON_REQUEST
    else:
        set_price(listing, man)


def _set_detail_price(listing: Listing, page: LexborHTMLParser, product: dict[str, Any]) -> None:
    # The box may show two figures, so it is read only for what the Product data cannot say.
    box = _text_at(page, ".car-buy-price dl")
    won = _figure(text(dig(product, "offers", "price")), "price", limit=10**11)
    if won and not _LEASE.search(box or ""):
        set_price(listing, won // WON_PER_MAN)
    else:
        _set_price(listing, box)


def _photo_urls(sources: list[Any]) -> list[str] | None:
    """Returns the photos' URLs without their query, which only asks for a thumbnail."""
    urls = [url.partition("?")[0] for url in sources if isinstance(url, str) and url.startswith("https://")]
    return list(dict.fromkeys(urls)) or None


def _options(page: LexborHTMLParser) -> Iterator[str]:
    """Yields the car's options. The page lists all main options, and greys out those that the car lacks."""
    for option in select(page, ".car-option-list li:not(.disable) .text"):
        absent = _texts_at(option, ".disable")
        name = " ".join(_lines(option))
        if parts := _OPTION_PLACES.fullmatch(name):
            places = [place.strip() for place in parts[2].split(",")]
            yield from (f"{parts[1]}({place})" for place in places if place and place not in absent)
        elif name:
            yield name
    yield from _texts_at(page, ".select-option-area .option-list .txt")


def _owners_count(history: Mapping[str, str]) -> int | None:
    changes = _count(history.get("소유자변경"))
    return None if changes is None else changes + 1


def _accident_record(verdict: str | None, history: Mapping[str, str]) -> AccidentRecord | None:
    """Returns the record of a car without claims.

    A car with claims gets None: the page does not count them, and the zeros alone would look clean.
    """
    if verdict != _NO_CLAIMS:
        return None
    was_hired = False if history.get("용도이력") == _NONE else None
    return AccidentRecord(
        damage_count=0,
        total_loss_count=_count(history.get("전손이력")),
        flood_count=_count(history.get("침수이력")),
        was_rental=was_hired,
        was_commercial=was_hired,
        was_government=was_hired,
    )


def _legal_checks(verdict: str | None, facts: Mapping[str, str]) -> InspectionReport | None:
    """Returns the page's yes-or-no lines on insurance claims, write-offs and liens."""
    results = {item: facts[item] for item in _LEGAL_ITEMS if item in facts}
    if verdict in (_NO_CLAIMS, _HAS_CLAIMS):
        results = {"보험사고정보": verdict.removeprefix("사고")} | results
    findings = [Finding("차량이력", item, result, result != _NONE) for item, result in results.items()]
    return InspectionReport(findings=findings) if findings else None


def _diagnosis(page: LexborHTMLParser) -> InspectionReport | None:
    """Returns KB's verdict and its counts of repairs.

    The list of panels is ignored: it says "sound" throughout, even beside a count of two
    replacements, until the page's script fills it in.
    """
    counts = {}
    for line in _texts_at(page, ".repair-history-num span"):
        item = _REPAIRS.get(line.partition(" ")[0])
        if item and (count := _count(line)) is not None:
            counts[item] = count
    if not counts:
        return None
    is_accident_free = _text_at(page, ".car-dia .txt span") == "무사고 차량"
    return InspectionReport(
        has_accident=False if is_accident_free else None,
        has_minor_repair=any(counts.values()) if is_accident_free else None,
        findings=[
            Finding("차체", item, str(count) if count else _NONE, count > 0) for item, count in counts.items()
        ],
    )


def _count(label: str | None) -> int | None:
    return 0 if label == _NONE else _figure(label, "count in the car's history", limit=1000)


def _texts_at(markup: Markup, selector: str) -> list[str]:
    return [line for node in select(markup, selector) if (line := text(node.text(separator=" ")))]


def _text_at(markup: Markup, selector: str) -> str | None:
    return next(iter(_texts_at(markup, selector)), None)


def _labelled(markup: Markup, labels_selector: str) -> dict[str, str]:
    """Returns the text of the cell that follows each `th` or `dt`, by that label."""
    labels = {label.mem_id: label for label in select(markup, labels_selector)}
    facts = {}
    for cell in select(markup, f"{labels_selector} + td, {labels_selector} + dd"):
        label = cell.prev
        while label is not None and label.mem_id not in labels:
            label = label.prev
        if label is not None and (value := text(cell.text())):
            facts[text(label.text()) or ""] = value
    return facts


def _figure(label: str | None, meaning: str, limit: int = 10**7) -> int | None:
    found = number(label)
    if found is None:
        return None
    if not 0 <= found < limit:
        raise BadListing(f"the {meaning} is out of range")
    return int(found)
