"""Testing a platform for a recheck: after every visitor, and in a limited time."""

from threading import Event, Timer

from tazzz_assets.search.platforms.errors import Cancelled, Unavailable
from tazzz_assets.search.platforms.gateway import Gateway, Priority
from tazzz_assets.search.platforms.probe import PROBED_ADVERTS, Doubt, find_doubt
from tazzz_assets.search.platforms.state import PlatformState

__all__ = ["PROBED_ADVERTS", "PROBE_SECONDS", "Doubt", "probe_platform"]

PROBE_SECONDS = 60


def probe_platform(gateway: Gateway, state: PlatformState) -> Doubt | None:
    cancel = Event()
    timer = Timer(PROBE_SECONDS, cancel.set)
    timer.start()
    try:
        return find_doubt(gateway, state.platform, cancel, Priority.BACKGROUND, is_stand_in=state.is_stand_in)
    except Unavailable as error:
        return Doubt(str(error))
    except Cancelled:
        return Doubt(f"it was too slow or too busy to be tested in {PROBE_SECONDS} s")
    finally:
        timer.cancel()
