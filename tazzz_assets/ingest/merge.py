"""How two accounts of one car combine. A thinner record never erases what a fuller one gave."""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from tazzz_assets.ingest.plain_table.defaults import is_russia_doubtful
from tazzz_assets.listings.codes import PriceKind, RecordKind, Status
from tazzz_assets.listings.model import CarFacts, Listing
from tazzz_assets.listings.times import Seen
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.platforms.tazzz import TazzzAdapter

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


def merge_observed(
    known: CarFacts,
    seen: Seen,
    known_rank: int,
    incoming: Listing,
    incoming_seen: Seen,
    rank: int,
    *,
    is_price_from_peer: bool = False,
) -> Seen:
    """Changes `known`, and returns its new times. Time decides what moves, and rank the other facts.

    Between equal ranks the later record is believed, and between equal times the incoming one.
    `is_price_from_peer` says that the known price is the word of no fuller record than `incoming`.
    """
    is_thinner = (rank, incoming_seen.facts) < (known_rank, seen.facts)
    taken = {
        "price_kind": incoming_seen.price >= seen.price
        if is_price_from_peer
        else _takes_price(known, seen, incoming, incoming_seen, is_thinner),
        "mileage_km": known.mileage_km is None or incoming_seen.mileage >= seen.mileage,
        "status": incoming_seen.stated_status >= seen.stated_status,
        "is_reserved": incoming_seen.last >= seen.last,
    }
    if _names_assumed_currency(known, incoming):  # It is the same price, so its time does not go back.
        incoming_seen = replace(incoming_seen, price=max(incoming_seen.price, seen.price))
        if incoming.is_country_assumed and incoming.country is None and known.country == TazzzAdapter.country:
            known.country = None  # Russia was assumed along with the rubles.
    merge_facts(known, incoming, is_thinner=is_thinner, taken=taken)

    def time_of(name: str, was: datetime, given: datetime) -> datetime:
        return given if taken[name] and getattr(incoming, name) is not None else was

    merged = Seen(
        last=max(seen.last, incoming_seen.last),
        price=time_of("price_kind", seen.price, incoming_seen.price),
        mileage=time_of("mileage_km", seen.mileage, incoming_seen.mileage),
        stated_status=time_of("status", seen.stated_status, incoming_seen.stated_status),
        facts=seen.facts if is_thinner else incoming_seen.facts,
    )
    if known.status is Status.REMOVED and merged.last > merged.stated_status:
        known.status = Status.ACTIVE
    return merged


def merge_facts(
    known: CarFacts, incoming: Listing, *, is_thinner: bool, taken: Mapping[str, bool] | None = None
) -> None:
    """Changes `known`. What `incoming` leaves unsaid always stays.

    `taken` says of some facts, by their first field, whether they replace what is known whatever the rank.
    """
    overwrites = {"country": _moves_country(known, incoming, is_thinner), **(taken or {})}
    if _keeps_country_unknown(known, incoming):
        incoming = replace(incoming, country=None)
    for name in SINGLE:
        _take(known, incoming, name, overwrite=overwrites.get(name, not is_thinner))
    for group in GROUPS:
        if not (group is DISPLACEMENT and _only_rounds(known, incoming)):
            _take_group(known, incoming, group, overwrite=overwrites.get(group[0], not is_thinner))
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


def _takes_price(
    known: CarFacts, seen: Seen, incoming: Listing, incoming_seen: Seen, is_thinner: bool
) -> bool:
    """An older price is taken only where the newer one would not have replaced it, had it come later."""
    if known.price_kind is None:
        return True
    if incoming_seen.price >= seen.price:
        return not is_thinner or _moves_price(known, incoming)
    if _names_assumed_currency(known, incoming):
        return True
    is_from_thinner = not is_thinner or incoming_seen.price > seen.facts
    return is_from_thinner and incoming.price_kind != known.price_kind and _outlasts(incoming, known)


def _names_assumed_currency(known: CarFacts, incoming: Listing) -> bool:
    """Whether the operator names the known price's currency. Only the platform's can have been assumed."""
    named = incoming.table_defaults and incoming.table_defaults.currency
    return (
        known.sale_amount is not None
        and (incoming.sale_amount, incoming.price_currency) == (known.sale_amount, named)
        and known.price_currency == REGISTRY.get(incoming.platform).currency
    )


def _outlasts(older: CarFacts, newer: CarFacts) -> bool:
    return older.price_kind in (PriceKind.SALE, PriceKind.LEASE) and not _moves_price(older, newer)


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


def _keeps_country_unknown(known: CarFacts, incoming: Listing) -> bool:
    """A row without a price, such as a new status, does not bring a car with a foreign price to Russia."""
    is_foreign_money = known.price_currency not in (None, TazzzAdapter.currency)
    return is_foreign_money and incoming.price_currency is None and is_russia_doubtful(incoming)


def _only_rounds(known: CarFacts, incoming: CarFacts) -> bool:
    """Whether `incoming` says "2.0 litres" of an engine known to have 1,991 cc."""
    if known.displacement_cc is None or incoming.displacement_cc is None or known.is_displacement_nominal:
        return False
    is_close = abs(known.displacement_cc - incoming.displacement_cc) < NOMINAL_TOLERANCE_CC
    return bool(incoming.is_displacement_nominal) and is_close
