"""Readers of the time at which a row or a table was observed."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from tazzz_assets.listings.times import MONTHS, MOSCOW, read_moment

_SERIAL = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")
_SERIAL_ZERO = datetime.fromisoformat("1899-12-30")  # A spreadsheet counts days from it.
_DAY_AND_NAME = re.compile(r"(?P<day>\d\d?)[- ](?P<name>[^\W\d]{3})[^\W\d]*\.?[- ](?P<year>\d{4})")
_NAME_AND_DAY = re.compile(r"(?P<name>[^\W\d]{3})[^\W\d]*\.? (?P<day>\d\d?),? (?P<year>\d{4})")
_SHORT_YEAR = re.compile(r"^(\d\d?[./]\d\d?[./])(\d\d)(?![\d./])")
_EITHER_ORDER = re.compile(r"(\d\d?)[-/](\d\d?)[-/](\d{4})")


def read_time(zone: tzinfo, cell: str) -> dict[str, Any]:
    """Returns a cell's time as fields of a `Listing`. An unreadable time does not reject its row."""
    stated = read_observation(cell, zone)
    if stated is None:
        return {"is_time_unread": True}
    return {"observed_at" if isinstance(stated, datetime) else "observed_on": stated}


def read_last_sighting(cell: str) -> dict[str, Any]:
    """Reads a time that `tazzz export` wrote, in UTC.

    CSV drops its fraction, and a spreadsheet its seconds. It is rounded up, or an edited row would count as
    older than its own car.
    """
    facts = read_time(UTC, cell)
    if (moment := facts.get("observed_at")) and not moment.microsecond:
        facts["observed_at"] = moment.replace(second=moment.second or 59, microsecond=999_999)
    return facts


def read_observation(cell: str, zone: tzinfo = MOSCOW) -> datetime | date | None:
    """Returns the cell's time, or its day if it has no time of day or is a spreadsheet's midnight.

    Of the two readings of `03/05/2025` it is the later one that has come, which is right for a fresh export.
    """
    moments = sorted(filter(None, (read_moment(each, zone) for each in _spellings(cell))))
    if not moments:
        return None
    moment = max((each for each in moments if each <= datetime.now(zone)), default=moments[0])
    local = moment.astimezone(zone)
    return local.date() if local.time() == time.min else moment


def _spellings(cell: str) -> list[str]:
    """Returns each thing that the cell may mean, in a form that `read_moment` takes."""
    if _SERIAL.fullmatch(cell):
        seconds = round(timedelta(days=float(cell.replace(",", "."))).total_seconds())
        return [(_SERIAL_ZERO + timedelta(seconds=seconds)).isoformat()]
    named = _DAY_AND_NAME.match(cell) or _NAME_AND_DAY.match(cell)
    if named and (month := MONTHS.get(named["name"].casefold())):
        return [f"{named['day']}.{month}.{named['year']}{cell[named.end() :]}"]
    cell = _SHORT_YEAR.sub(r"\g<1>20\2", cell)
    if found := _EITHER_ORDER.match(cell):
        return [found.expand(order) + cell[found.end() :] for order in (r"\1.\2.\3", r"\2.\1.\3")]
    return [cell]
