"""What only a whole file tells: when it was observed, and what may be assumed of its rows."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime

from tazzz_assets.ingest.files.notes import TableNotes
from tazzz_assets.ingest.importing.staging import FileTimes
from tazzz_assets.ingest.plain_table.rows import is_in_miles, is_russia_doubtful
from tazzz_assets.ingest.saving.merge import ATTACHED
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.times import read_observation, within_day
from tazzz_assets.platforms.registry import TazzzAdapter

# It takes two letters, since one may be a Latin letter's twin in a VIN or a model.
_RUSSIAN = re.compile("[а-яё]{2}", re.IGNORECASE)
_OTHER_CYRILLIC = re.compile("[\u0402-\u040f\u0452-\u04ff]")  # Russian has none of these.
_DATED_NOTE = re.compile(
    r"(?:^\W*(?:дата выгрузки|выгру[жз]\w+|сформирован\w*|обновлен\w*|export\w*(?: date)?|generated|updated)"
    r"|состоянию на|актуальн\w+ на|\b(?:прайс(?:-лист)?|остатки|наличи[ие]|склад|сток) (?:на|от)|\bas of)"
    r"(?: (?:on|at|от|на))?[\s:]*"
    r"(?P<time>\d{1,4}[-./]\d\d?[-./]\d{1,4}(?:[ T]\d\d?:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?)?)",
    re.IGNORECASE,
)
_MILES_NOTE = "miles, for American or British cars; --column 'HEADING=mileage_km' says kilometres"
_KILOMETRES_NOTE = "kilometres, for cars priced in USD; --column 'HEADING=mileage, mi' says miles"
_MAX_NOTE_CELLS = 3
_MAX_NOTE_CHARS = 200


@dataclass
class FileSurvey:
    """What a whole file tells: when it was observed, and whether rubles and Russia may be assumed."""

    written_at: datetime
    is_platform_named: bool
    records: int = 0
    skip_reason: str | None = None  # It says why the file holds no listings.
    is_refusal: bool = False
    fault: str | None = None  # It says why the rest of the file could not be read.
    has_changed: bool = False  # Its pieces may come from two states of it, and end inside a row.
    has_plain_rows: bool = False
    platforms: set[str] = field(default_factory=set)  # The file lists cars of these.
    notes: TableNotes = field(default_factory=TableNotes)
    _stated_at: datetime | None = None
    _russian_lead: int = 0  # It counts the rows with Russian, less those in another Cyrillic alphabet.
    _unnamed_line: int | None = None  # The first price without a currency or a platform is here.
    _assumed: Counter[str] = field(default_factory=Counter)
    _doubtful_rows: Counter[str] = field(default_factory=Counter)  # They are counted by currency.

    def add(self, listing: Listing) -> None:
        self.records += 1
        if listing.kind not in ATTACHED:
            self.platforms.add(listing.platform)
        self._note_time(listing.observed_at or listing.observed_on)
        if listing.is_time_unread:
            self._assumed["the file's time, as the row's own cannot be read"] += 1
        if listing.is_plain_row:
            self._add_plain_row(listing)

    def add_note(self, cells: list[str]) -> None:
        """Takes note of a title above the table or of a line under it, such as `Выгружено 05.03.2024`."""
        filled = [cell.strip() for cell in cells if cell.strip()]
        text = " ".join(filled)
        if len(filled) <= _MAX_NOTE_CELLS and len(text) <= _MAX_NOTE_CHARS:
            self._note_language(text)
            if found := _DATED_NOTE.search(text):
                self._note_time(read_observation(found["time"]))

    def merge(self, later: "FileSurvey") -> "FileSurvey":
        """Adds the survey of the file's next piece, and returns this one."""
        self.records += later.records
        self.has_plain_rows |= later.has_plain_rows
        self.platforms |= later.platforms
        self.notes.merge(later.notes)
        self._note_time(later._stated_at)
        self._russian_lead += later._russian_lead
        self._unnamed_line = self._unnamed_line or later._unnamed_line
        self._assumed += later._assumed
        self._doubtful_rows += later._doubtful_rows
        return self

    def times(self, now: datetime) -> FileTimes:
        return FileTimes(min(self.written_at, now), min(self._stated_at or self.written_at, now))

    @property
    def whole_file_fault(self) -> str | None:
        """Returns why not even the rows that were read may be loaded."""
        if self.has_changed:
            return "the file changed while it was read; import it again"
        if self._unnamed_line is None or self._russian_lead > 0:
            return None
        return (
            f"the price on line {self._unnamed_line} has no currency; pass --currency, as in --currency EUR "
            "--country DE, or give the table a column named currency"
        )

    @property
    def is_country_unknown(self) -> bool:
        """Tells whether the file has foreign prices, and nothing to suggest that their cars are in Russia."""
        return bool(self._doubtful_rows) and self._russian_lead <= 0

    @property
    def assumptions(self) -> list[str]:
        country = None if self.is_country_unknown else TazzzAdapter.country
        assumed = self._assumed + Counter(
            {_country_note(country, currency): count for currency, count in self._doubtful_rows.items()}
        )
        return [f"{what} ({count:,} {'row' if count == 1 else 'rows'})" for what, count in assumed.items()]

    def _add_plain_row(self, row: Listing) -> None:
        self.has_plain_rows = True
        self.notes.add(row)
        is_named = self.is_platform_named or not row.is_platform_assumed
        if row.platform == TazzzAdapter.code and not row.raw.isascii():
            self._note_language(row.raw.decode(errors="replace"))
        if is_in_miles(row):
            self._assumed[_MILES_NOTE] += 1
        elif row.is_mileage_unit_assumed and row.is_country_assumed and row.price_currency == "USD":
            self._assumed[_KILOMETRES_NOTE] += 1
        if row.price_currency is None:
            return
        if row.is_currency_assumed:
            reason = f"the currency of {row.platform}" if is_named else "as the table has Russian in it"
            self._assumed[f"prices in {row.price_currency}, {reason}; --currency names another"] += 1
            if not is_named and self._unnamed_line is None:
                self._unnamed_line = row.line
        elif is_russia_doubtful(row):
            self._doubtful_rows[row.price_currency] += 1
        elif _is_country_doubtful(row):
            self._assumed[_country_note(row.country, row.price_currency)] += 1

    def _note_language(self, text: str) -> None:
        self._russian_lead += -1 if _OTHER_CYRILLIC.search(text) else bool(_RUSSIAN.search(text))

    def _note_time(self, stated: datetime | date | None) -> None:
        if stated is not None:
            time = stated if isinstance(stated, datetime) else within_day(stated, self.written_at)
            self._stated_at = max(self._stated_at or time, time)


def _is_country_doubtful(row: Listing) -> bool:
    is_foreign_money = row.price_currency != TazzzAdapter.currency
    return row.is_country_assumed and row.platform == TazzzAdapter.code and is_foreign_money


def _country_note(country: str | None, currency: str) -> str:
    if country is None:
        return f"no country for cars priced in {currency}, so no landed price; --country names one"
    return f"cars in {country}, priced in {currency}; --country names another"
