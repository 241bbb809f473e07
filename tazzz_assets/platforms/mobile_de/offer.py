"""The values that mobile.de's search page and its feed write alike."""

import re
from collections.abc import Iterable
from decimal import Decimal

from tazzz_assets.listings.codes import Fuel, PriceKind, RecordKind, YearBasis
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import Finding, InspectionReport, Listing
from tazzz_assets.listings.values import fuel_of, hybrid_fuel_of, hybrid_kind_of, text
from tazzz_assets.platforms.mobile_de.headline import read_headline

_FIGURE = re.compile(r"(\d{1,3}(?:[ ,.]\d{3}){1,3}|\d{1,12})(?:[.,]\d{1,2})?(?: [^\d]{1,5})?")
# MM/YYYY, which a spreadsheet may have turned into the first day of that month.
_REGISTRATIONS = (
    re.compile(r"(?:01[./])?(?P<month>\d\d?)[./](?P<year>\d{4})"),
    re.compile(r"(?P<month>\d\d?)/1/(?P<year>\d{4})"),
    re.compile(r"(?P<year>\d{4})-(?P<month>\d\d)\b.*"),
)
# Dealers add a district or a landmark: `Hettstedt OT Walbeck`, `Barsbüttel bei Hamburg`.
_CITY_REMARK = re.compile(r" (?:\(|/|bei |OT |-(?=\w)).*")
_PHOTO_SIZE = "?rule=mo-1024"


def figure(value: object, field: str) -> int | None:
    """The whole number in `140.000 km` or `1968`."""
    line = text(value)
    if line is None:
        return None
    found = _FIGURE.fullmatch(line)
    if found is None:
        raise BadListing(f"{field} is not a number: {line[:40]!r}")
    return int(re.sub(r"\D", "", found[1]))


def new_listing(kind: RecordKind, advert_id: object, make: object, model: object, title: object) -> Listing:
    source_id = figure(advert_id, "id")
    if not source_id:
        raise BadListing("the offer has no id")
    names = read_headline(text(make), text(model), text(title) or "")
    if names.make is None:
        raise BadListing("the offer names no make")
    return Listing(
        platform="mobile_de",
        source_id=str(source_id),
        kind=kind,
        make_original=names.make,
        model_original=names.model,
        generation=names.generation,
        trim=names.trim,
        site_url=f"https://suchen.mobile.de/fahrzeuge/details.html?id={source_id}",
    )


def set_price(listing: Listing, gross_amount: object, currency: str) -> None:
    if amount := figure(gross_amount, "price"):
        listing.price_kind = PriceKind.SALE
        listing.price_amount = Decimal(amount)
        listing.price_currency = currency


def set_first_registration(listing: Listing, month_and_year: object, year: object = None) -> None:
    line = text(month_and_year) or ""
    found = next(filter(None, (form.fullmatch(line) for form in _REGISTRATIONS)), None)
    listing.year = int(found["year"]) if found else figure(year or line, "first registration") or None
    listing.month = int(found["month"]) if found else None
    listing.year_basis = YearBasis.REGISTRATION if listing.year else None


def set_engine(listing: Listing, fuel_label: str | None, displacement_cc: object) -> None:
    listing.fuel = fuel_of(fuel_label)
    listing.hybrid_kind = hybrid_kind_of(fuel_label)
    listing.hybrid_fuel = hybrid_fuel_of(fuel_label)
    if listing.fuel is not Fuel.ELECTRIC:
        listing.displacement_cc = figure(displacement_cc, "displacement") or None


def set_place(listing: Listing, country: object, city: object) -> None:
    listing.country = (text(country) or "").upper() or None
    listing.city = text(_CITY_REMARK.sub("", text(city) or ""))


def photo_urls(addresses: Iterable[object]) -> list[str] | None:
    """The search page gives an address neither a scheme nor the size that the image server asks for."""
    paths = (address.split("//")[-1] for address in addresses if isinstance(address, str) and "/" in address)
    return [f"https://{path}{'' if '?' in path else _PHOTO_SIZE}" for path in paths] or None


def stated_defects(*, is_damaged: bool, is_immobile: bool) -> InspectionReport | None:
    results = {"damaged": is_damaged, "not roadworthy": is_immobile}
    findings = [
        Finding("Stated by the seller", "Condition", result, is_defect=True)
        for result, is_stated in results.items()
        if is_stated
    ]
    return InspectionReport(findings=findings) if findings else None
