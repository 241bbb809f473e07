"""Waits that another thread can end, by setting an event."""

import time
from threading import Event

# A wait on anything but the cancel event checks that event this often.
CANCEL_POLL_SECONDS = 0.2


class Cancelled(Exception):
    """The caller set its cancel event. This is not a failure."""


def raise_if_cancelled(cancel: Event | None) -> None:
    if cancel is not None and cancel.is_set():
        raise Cancelled


def pause(seconds: float, cancel: Event | None) -> None:
    """Sleeps, and raises Cancelled as soon as the event is set."""
    if cancel is None:
        time.sleep(max(0.0, seconds))
    elif cancel.wait(max(0.0, seconds)):
        raise Cancelled
