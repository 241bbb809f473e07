"""All that one import says about one car, folded into a single account.

Folding before saving is what makes an import repeatable: two records that disagree cannot take
turns at the stored row.
"""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field

from tazzz_assets.ingest.merge import ATTACHED, merge_facts, rank_of
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.storage import CarKey


@dataclass
class Sighting:
    key: CarKey
    facts: Listing | None = None  # None where only attachments were seen.
    rank: int = 0
    # The best record of each kind, attachments too, with its raw payload.
    records: dict[RecordKind, Listing] = field(default_factory=dict)

    def add(self, listing: Listing) -> None:
        """Listings must come in ascending rank, so that the fullest and latest has the last word."""
        self.records[listing.kind] = listing
        if listing.kind in ATTACHED:
            return
        self.rank = rank_of(listing)
        if self.facts is None:
            self.facts = copy(listing)
        else:
            merge_facts(self.facts, listing, is_thinner=False)
            self.facts.is_country_assumed &= listing.is_country_assumed

    @property
    def raw_bytes(self) -> int:
        return sum(len(record.raw) for record in self.records.values())

    @property
    def attachments(self) -> list[Listing]:
        return [self.records[kind] for kind in ATTACHED if kind in self.records]


def key_of(listing: Listing) -> CarKey:
    return listing.platform, listing.source_id


def fold(listings: Iterable[Listing]) -> list[Sighting]:
    """One sighting a car, in the order of first appearance."""
    given = list(listings)
    sightings = {key: Sighting(key) for key in map(key_of, given)}
    for listing in sorted(given, key=rank_of):
        sightings[key_of(listing)].add(listing)
    return list(sightings.values())
