"""Whether a platform's "gone" can be believed: an advert on its own search page must open."""

from threading import Event, Timer
from typing import NamedTuple

from tazzz_assets.listings.platforms.fetching import Advert, SearchTerms
from tazzz_assets.search.platforms.errors import Cancelled, Gone, PlatformFailure, Unavailable
from tazzz_assets.search.platforms.fetching import fetch_details, fetch_page
from tazzz_assets.search.platforms.gateway import Gateway, Priority
from tazzz_assets.search.platforms.state import PlatformState

# A search page lags behind its adverts, so a few of them may really be gone.
PROBED_ADVERTS = 5
PROBE_SECONDS = 60
_ABSENT = (404, 410)


class Doubt(NamedTuple):
    reason: str
    is_broken: bool = False  # It answers "gone" for what is there.


def probe_platform(gateway: Gateway, state: PlatformState) -> Doubt | None:
    cancel = Event()
    timer = Timer(PROBE_SECONDS, cancel.set)
    timer.start()
    try:
        return _probe(gateway, state, cancel)
    except PlatformFailure as failure:
        if failure.status in _ABSENT:
            return Doubt(f"its search page answers {failure.status}", is_broken=True)
        return Doubt(str(failure))
    except Unavailable as error:
        return Doubt(str(error))
    except Cancelled:
        return Doubt(f"it was too slow or too busy to be tested in {PROBE_SECONDS} s")
    finally:
        timer.cancel()


def _probe(gateway: Gateway, state: PlatformState, cancel: Event) -> Doubt | None:
    platform, priority = state.platform, Priority.BACKGROUND
    listed = fetch_page(gateway, platform, SearchTerms(), 1, cancel=cancel, priority=priority).listings
    if not listed:
        return Doubt("its search page lists no cars")
    if any(each.is_synthetic != state.is_stand_in for each in listed):
        return Doubt(f"its address lists {'real' if state.is_stand_in else 'generated'} cars")
    doubt = Doubt("the adverts on its own search page answer as gone", is_broken=True)
    for listing in listed[:PROBED_ADVERTS]:
        try:
            if fetch_details(
                gateway, platform, Advert.of(listing), cancel=cancel, priority=priority
            ).listings:
                return None
            doubt = Doubt("its adverts cannot be read")
        except Gone:
            continue
        except PlatformFailure as failure:
            doubt = Doubt(str(failure))
    return doubt
