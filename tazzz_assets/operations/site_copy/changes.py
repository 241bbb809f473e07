"""Bringing to a car what has changed in its row at the site, and only that.

A search or an import may have brought newer facts since the last copy. So a copied car keeps a checksum,
its mark, of each fact that the row stated, and a fact whose mark is the same is left alone.
"""

import zlib
from copy import copy
from datetime import datetime
from typing import Any

import msgspec

from tazzz_assets.ingest.kept_translations import TERM_SOURCES, keep_translation, says_the_same
from tazzz_assets.ingest.merge import GROUPS, PRICE, SINGLE, rank_of
from tazzz_assets.ingest.revision import MARK_BYTES, unpack_marks
from tazzz_assets.listings.derived import lift_corrections, restore_corrections
from tazzz_assets.listings.model import Car, CarFacts
from tazzz_assets.listings.times import Seen
from tazzz_assets.operations.site_copy.car_rows import CopiedCar
from tazzz_assets.operations.site_copy.columns import TRANSLATIONS

_FACTS = (*GROUPS, *((name,) for name in SINGLE))
_CLOCKS = {PRICE: "price", ("mileage_km",): "mileage"}  # The field of `Seen` that dates a fact.
_encoder = msgspec.msgpack.Encoder(decimal_format="number")  # 1.5 and 1.50 are one price.


def pack_marks(copied: CopiedCar) -> bytes:
    marks = [_fact_mark(copied.listing, fact) for fact in _FACTS]
    marks += [_mark(column, value) for column, value in copied.translations.items()]
    return b"".join(filter(None, marks))


def with_changed_facts(
    stored: Car | None, seen: Seen, copied: CopiedCar, packed_marks: bytes, now: datetime
) -> tuple[Car, Seen]:
    """The car and its times. A changed price or mileage yields to one that was observed later.

    A site may mark a car as sold without a new sighting, so a changed status is news as of `now`.
    """
    listing, marks = copied.listing, unpack_marks(packed_marks)
    observed_at = min(copied.last_seen_at or now, now)
    times = {"last": max(seen.last, observed_at)} if copied.last_seen_at else {}
    car = copy(stored) or Car(
        id=copied.id,
        platform=listing.platform,
        source_id=listing.source_id,
        is_synthetic=listing.is_synthetic,
    )
    lift_corrections(car)
    for fact in _FACTS:
        stated = _fact_mark(listing, fact)
        is_news = stated not in marks if stated else _fact_mark(car, fact) in marks
        if is_news and fact == ("status",):
            times["stated_status"] = now
        elif is_news and (clock := _CLOCKS.get(fact)):
            is_news = getattr(car, fact[0]) is None or observed_at >= getattr(seen, clock)
            if is_news:
                times |= {clock: observed_at, "last": max(seen.last, observed_at)}
        elif fact in _CLOCKS and copied.last_seen_at and stated and stated == _fact_mark(car, fact):
            times[_CLOCKS[fact]] = max(getattr(seen, _CLOCKS[fact]), observed_at)
        if is_news and not (fact == ("country",) and listing.is_country_assumed and car.country):
            for name in fact:
                setattr(car, name, getattr(listing, name))
    if listing.advert_ids:
        car.advert_ids = sorted({*(car.advert_ids or ()), *listing.advert_ids})
    car.source_rank = max(car.source_rank, rank_of(listing))
    restore_corrections(car)
    return car, msgspec.structs.replace(seen, **times)


def set_translations(car: Car, copied: CopiedCar, packed_marks: bytes) -> None:
    """Gives the site's translations of what the car still says."""
    marks = unpack_marks(packed_marks)
    for column, source in TRANSLATIONS.items():
        value, translated = copied.translations.get(column), getattr(copied.listing, source)
        if value is None:
            is_ours = column in TERM_SOURCES and column not in (car.corrections or ())
            is_news = not is_ours and _mark(column, getattr(car, column)) in marks
        else:
            is_news = translated is None or says_the_same(translated, getattr(car, source))
        if is_news and column in TERM_SOURCES:
            keep_translation(car, column, value)
        elif is_news:
            setattr(car, column, value)


def _fact_mark(facts: CarFacts, fact: tuple[str, ...]) -> bytes | None:
    return _mark(fact[0], *(getattr(facts, name) for name in fact))


def _mark(name: str, *values: Any) -> bytes | None:
    """None where nothing is stated. Marks are stored, so this must not change."""
    if all(value is None for value in values):
        return None
    return zlib.crc32(_encoder.encode([name, *values])).to_bytes(MARK_BYTES)
