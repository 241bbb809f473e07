"""When records were observed: reading a stated time, and the times that a car keeps."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal

from msgspec import Struct

from tazzz_assets.listings.codes import PriceKind

MOSCOW = timezone(timedelta(hours=3))
NEVER = datetime.fromtimestamp(0, UTC)
# Files this close in time are one delivery, so the order in which they were written says nothing.
EQUALLY_OLD = timedelta(hours=1)
_MONTH_NAMES = (
    "jan feb mar apr may jun jul aug sep oct nov dec",
    "янв фев мар апр май июн июл авг сен окт ноя дек",
)
# Their numbers, by their first three letters.
MONTHS = {"мая": "5"} | {
    name: str(month) for names in _MONTH_NAMES for month, name in enumerate(names.split(), 1)
}

_DAY_FIRST = re.compile(r"^(\d\d?)\.(\d\d?)\.(\d{4})(?: ?г\.?)?,?")
_YEAR_FIRST = re.compile(r"^(\d{4})[./](\d\d)[./](\d\d)")
_SHORT_HOUR = re.compile(r" (?=\d:)")
_EPOCH = re.compile(r"\d{9,13}(\.\d+)?")
_MAX_EPOCH_SECONDS = 10**11  # Above it, milliseconds.
_FIRST_YEAR = 1990  # An earlier one is some program's zero.


class StatedPrice(Struct, frozen=True, array_like=True):
    """A price as one record stated it. It is stored as an array, so the order of the fields is fixed."""

    observed_at: datetime
    rank: int
    price_kind: PriceKind
    price_amount: Decimal | None
    price_currency: str | None
    lease_monthly_amount: Decimal | None
    lease_months_left: int | None


class Seen(Struct, frozen=True):
    """When the facts of one car were observed. A fact that no record has stated has `NEVER`."""

    last: datetime
    price: datetime
    mileage: datetime
    stated_status: datetime  # When a status was last stated or set.
    facts: datetime  # Of the latest record of the highest rank.
    # The prices that a late record may bring back, then the shown one. Empty if the fullest record's is all.
    prices: tuple[StatedPrice, ...] = ()


UNSEEN = Seen(NEVER, NEVER, NEVER, NEVER, NEVER)


def read_moment(cell: str, zone: tzinfo) -> datetime | None:
    """Returns the cell's time, in `zone` unless it names one, or None if it is in doubt like `03/05/2020`."""
    with suppress(ValueError, OverflowError):
        if _EPOCH.fullmatch(cell):
            count = float(cell)
            return datetime.fromtimestamp(count / 1000 if count > _MAX_EPOCH_SECONDS else count, UTC)
        moment = datetime.fromisoformat(_as_iso(cell))
        if moment.year >= _FIRST_YEAR:
            return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    return None


def within_day(day: date, written_at: datetime) -> datetime:
    """Returns the moment of the day nearest to the file's time, which orders two exports of one day."""
    start = datetime(day.year, day.month, day.day, tzinfo=MOSCOW)
    return min(max(written_at, start), start + timedelta(hours=23, minutes=59, seconds=59))


def _as_iso(cell: str) -> str:
    if found := _DAY_FIRST.match(cell):
        day, month, year = found.groups()
    elif found := _YEAR_FIRST.match(cell):
        year, month, day = found.groups()
    else:
        return cell
    return f"{year}-{month:0>2}-{day:0>2}{_SHORT_HOUR.sub(' 0', cell[found.end() :])}"
