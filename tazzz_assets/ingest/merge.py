"""How two accounts of one car combine. A thinner record never erases what a fuller one gave."""

from tazzz_assets.listings.codes import PriceKind, RecordKind
from tazzz_assets.listings.model import CarFacts, Listing
from tazzz_assets.listings.platforms.registry import REGISTRY

# Fields that only make sense together. The first leads: when it changes, the others go with it.
PRICE = ("price_kind", "price_amount", "price_currency", "lease_monthly_amount", "lease_months_left")
DISPLACEMENT = ("displacement_cc", "is_displacement_nominal")
GROUPS = (PRICE, DISPLACEMENT, ("year", "month", "year_basis"), ("fuel", "hybrid_kind", "hybrid_fuel"))
# What changes while a car is on sale, so that even a search row may bring news of it.
MOVING = ("mileage_km", "status", "is_reserved")
# What an attachment is the authority on; elsewhere it only fills gaps.
ATTACHED = {
    RecordKind.INSPECTION: ("inspection",),
    RecordKind.ACCIDENT_RECORD: ("accident_record", "owners_count"),
    RecordKind.DIAGNOSIS: ("diagnosis",),
}
NOMINAL_TOLERANCE_CC = 100

_DEPTHS = {RecordKind.SEARCH: 1, RecordKind.EXPORT: 2, RecordKind.DETAIL: 3}
_APART = {"platform", "source_id", "is_synthetic", "advert_ids"}.union(*GROUPS)
SINGLE = tuple(name for name in CarFacts.__struct_fields__ if name not in _APART)


def rank_of(listing: Listing) -> int:
    """Deeper records outrank shallower ones, and a car's own advert outranks a copy. Stored, so fixed."""
    return 2 * _DEPTHS.get(listing.kind, 0) + (not listing.is_copy)


def merge_facts(known: CarFacts, incoming: Listing, *, is_thinner: bool) -> None:
    """Changes `known`. What `incoming` leaves unsaid always stays."""
    for name in SINGLE:
        if name == "country":
            _take(known, incoming, name, overwrite=_moves_country(known, incoming, is_thinner))
        else:
            _take(known, incoming, name, overwrite=not is_thinner or name in MOVING)
    for group in GROUPS:
        if group is PRICE:
            _take_group(known, incoming, group, overwrite=not is_thinner or _moves_price(known, incoming))
        elif not (group is DISPLACEMENT and _only_rounds(known, incoming)):
            _take_group(known, incoming, group, overwrite=not is_thinner)
    if incoming.advert_ids:
        known.advert_ids = sorted({*(known.advert_ids or ()), *incoming.advert_ids})


def attach(known: CarFacts, attachment: Listing) -> None:
    for name in SINGLE:
        _take(known, attachment, name, overwrite=name in ATTACHED[attachment.kind])


def _take(known: CarFacts, incoming: CarFacts, name: str, *, overwrite: bool) -> None:
    value = getattr(incoming, name)
    if value is not None and (overwrite or getattr(known, name) is None):
        setattr(known, name, value)


def _take_group(known: CarFacts, incoming: CarFacts, group: tuple[str, ...], *, overwrite: bool) -> None:
    known_lead, incoming_lead = getattr(known, group[0]), getattr(incoming, group[0])
    if incoming_lead == known_lead:
        for name in group[1:]:
            _take(known, incoming, name, overwrite=overwrite)
    elif incoming_lead is not None and (overwrite or known_lead is None):
        for name in group:
            setattr(known, name, getattr(incoming, name))


def _moves_price(known: CarFacts, incoming: CarFacts) -> bool:
    """A list may show a lease's total as if it were a price; the detail page knew better.

    A placeholder is no news of a price, and erases none.
    """
    is_sale = incoming.price_kind is PriceKind.SALE and known.price_kind is not PriceKind.LEASE
    return is_sale or incoming.price_kind is PriceKind.LEASE


def _moves_country(known: CarFacts, incoming: Listing, is_thinner: bool) -> bool:
    """The platform's own country is only an assumption, which any stated one replaces."""
    if incoming.is_country_assumed:
        return False
    return not is_thinner or (
        known.platform in REGISTRY and known.country == REGISTRY.get(known.platform).country
    )


def _only_rounds(known: CarFacts, incoming: CarFacts) -> bool:
    """Whether `incoming` says "2.0 litres" of an engine known to have 1,991 cc."""
    if known.displacement_cc is None or incoming.displacement_cc is None or known.is_displacement_nominal:
        return False
    is_close = abs(known.displacement_cc - incoming.displacement_cc) < NOMINAL_TOLERANCE_CC
    return bool(incoming.is_displacement_nominal) and is_close
