"""Giving each record of an import the time when it was observed."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.times import EQUALLY_OLD, within_day


class FileTimes(NamedTuple):
    written_at: datetime
    observed_at: datetime  # The latest time that the file states, or else `written_at`.


def equalise(times: Sequence[datetime]) -> list[datetime]:
    """Gives the times that lie within an hour of a later one that later time."""
    latest_near: dict[datetime, datetime] = {}
    latest = None
    for time in sorted(set(times), reverse=True):
        if latest is None or latest - time > EQUALLY_OLD:
            latest = time
        latest_near[time] = latest
    return [latest_near[time] for time in times]


def date_records(listings: Sequence[Listing], files: Sequence[FileTimes]) -> None:
    """Sets `observed_at` on the records of one car, given the file of each."""
    vague = [
        (listing, file) for listing, file in zip(listings, files, strict=True) if not listing.observed_at
    ]
    times = [
        within_day(listing.observed_on, file.written_at) if listing.observed_on else file.observed_at
        for listing, file in vague
    ]
    for (listing, _), time in zip(vague, equalise(times), strict=True):
        listing.observed_at = time
