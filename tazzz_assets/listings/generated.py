"""Telling a stand-in's advert from a real one, by its id."""

import re

from tazzz_assets.listings.model import Listing

# Twelve digits: the most that every adapter takes, and a hundred times the largest id of any platform.
STAND_IN_IDS = range(990_000_000_000, 991_000_000_000)

_STAND_IN_ID = re.compile("990[0-9]{9}")
_HOST = re.compile(r"^https?://[^/?#]+")


def is_stand_in_id(source_id: str) -> bool:
    return _STAND_IN_ID.fullmatch(source_id) is not None


def mark_if_generated(listing: Listing) -> Listing:
    """Marks a stand-in's car as synthetic, in place, and keeps browsers off the real photo hosts.

    Its links stay as they are: no card shows them, and adapters build detail requests from them.
    """
    if is_stand_in_id(listing.source_id):
        listing.is_synthetic = True
        listing.photos = listing.photos and [_unresolvable(url) for url in listing.photos]
    return listing


def _unresolvable(url: str) -> str:
    return _HOST.sub(lambda host: host[0].removesuffix(".invalid") + ".invalid", url)
