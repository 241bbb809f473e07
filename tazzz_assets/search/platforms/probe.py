"""Whether a platform's "gone" can be believed: an advert on its own search page must open."""

from threading import Event
from typing import NamedTuple

from tazzz_assets.listings.platforms.fetching import Advert, SearchTerms
from tazzz_assets.search.platforms.errors import Gone, PlatformFailure
from tazzz_assets.search.platforms.fetching import ABSENT_STATUSES, fetch_details, fetch_page
from tazzz_assets.search.platforms.gateway import Gateway, Priority

# A search page lags behind its adverts, so a few of them may really be gone.
PROBED_ADVERTS = 5


class Doubt(NamedTuple):
    reason: str
    is_broken: bool = False  # It answers "gone" for what is there.


def find_doubt(
    gateway: Gateway, platform: str, cancel: Event, priority: Priority, *, is_stand_in: bool | None = None
) -> Doubt | None:
    """With `is_stand_in`, the page must also list cars of that kind. Raises Unavailable or Cancelled."""
    try:
        listed = fetch_page(gateway, platform, SearchTerms(), 1, cancel=cancel, priority=priority).listings
    except PlatformFailure as failure:
        if failure.status in ABSENT_STATUSES:
            return Doubt(f"its search page answers {failure.status}", is_broken=True)
        return Doubt(str(failure))
    if not listed:
        return Doubt("its search page lists no cars")
    if is_stand_in is not None and any(each.is_synthetic != is_stand_in for each in listed):
        return Doubt(f"its address lists {'real' if is_stand_in else 'generated'} cars")
    doubt = Doubt("the adverts on its own search page answer as gone", is_broken=True)
    for advert in map(Advert.of, listed[:PROBED_ADVERTS]):
        try:
            if fetch_details(gateway, platform, advert, cancel=cancel, priority=priority).listings:
                return None
            doubt = Doubt("its adverts cannot be read")
        except Gone:
            continue
        except PlatformFailure as failure:
            doubt = Doubt(str(failure))
    return doubt
