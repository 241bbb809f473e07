"""The Bank of Russia's daily file, XML_daily: reading one, and fetching the day's."""

import re
from datetime import date
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

import httpx
from msgspec import Struct

from resources.db.connections import Connection
from resources.errors import OperatorError, UsageError
from resources.files.text import RUSSIAN, decode_page
from resources.http.client import HttpClient
from resources.http.replies import HttpFailure
from resources.parsing import PastLimit
from resources.parsing.xml_tree import parse_xml
from resources.settings.money import MoneySettings
from tazzz_assets.money.rates import DailyRates, moscow_today, rates_date, store_rates

MAX_FILE_BYTES = 1_000_000  # A real one has 10,000.
FETCHING_IS_OFF = "No rates are fetched: TAZZZ_RATES_URL is off."
_DECLARATION = re.compile(r"^\s*<\?xml[^>]*>")
_AMOUNT = re.compile(r"[0-9]{1,7}(?:\.[0-9]{1,12})?")


class BadRatesFile(ValueError):
    pass


class NoRates(Exception):
    """The file is something else altogether, such as a note beside the rates."""


def read_rates_file(path: Path) -> DailyRates:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadRatesFile(f"cannot be read: {error.strerror}") from error
    return parse_rates(data)


def parse_rates(data: bytes) -> DailyRates:
    # Every field that matters is ASCII, so a file that was saved again in any code page reads the same.
    text = _DECLARATION.sub("", decode_page(data, candidates=RUSSIAN)).strip()
    if not text.startswith("<") or "<ValCurs" not in text:
        raise NoRates("not a Bank of Russia daily file: it has no ValCurs element")
    if len(data) > MAX_FILE_BYTES:
        raise BadRatesFile(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
    if "<!DOCTYPE" in text:
        raise BadRatesFile("has a DOCTYPE, which the bank's files never do")
    try:
        root = parse_xml(text)
    except PastLimit as error:
        raise BadRatesFile(str(error)) from error
    except ExpatError as error:
        raise BadRatesFile(f"broken XML: {error}") from error
    rates = dict(map(_rate, root.iter("Valute")))
    if not rates:
        answer = " ".join((root.text or "").split())[:100]
        raise BadRatesFile(f"the bank answered {answer!r}" if answer else "holds no rates")
    return DailyRates(_day(root.get("Date", "")), rates)


def _day(text: str) -> date:
    try:
        day, month, year = map(int, text.split("."))
        return date(year, month, day)
    except (ValueError, OverflowError):
        raise BadRatesFile(f"Date is {text[:20]!r}, not DD.MM.YYYY") from None


def _rate(valute: ElementTree.Element) -> tuple[str, Decimal]:
    currency = valute.findtext("CharCode", "").strip()
    if not re.fullmatch("[A-Z]{3}", currency):
        raise BadRatesFile(f"CharCode is {currency[:20]!r}, not three capital letters")
    return currency, _amount(valute, "Value", currency) / _amount(valute, "Nominal", currency)


def _amount(valute: ElementTree.Element, name: str, currency: str) -> Decimal:
    text = "".join(valute.findtext(name, "").split()).replace(",", ".")
    if not _AMOUNT.fullmatch(text) or not Decimal(text):
        raise BadRatesFile(f"{name} of {currency} is {text[:20]!r}, not a positive number")
    return Decimal(text)


class FetchedRates(Struct):
    effective_on: date
    stored: int  # It counts the rates that were new or different.


def fetch_rates(conn: Connection, settings: MoneySettings) -> FetchedRates:
    """Stores the whole reply or none of it. Repricing follows from the stored rates."""
    if settings.rates_url is None:
        raise UsageError(FETCHING_IS_OFF)
    # Without a date the bank gives its newest set, which may be tomorrow's.
    url = httpx.URL(str(settings.rates_url)).copy_set_param("date_req", f"{moscow_today(conn):%d/%m/%Y}")
    try:
        with HttpClient() as client:
            daily = parse_rates(client.request("GET", str(url), max_bytes=MAX_FILE_BYTES).body)
    except (HttpFailure, BadRatesFile, NoRates) as error:
        cause = str(error).rstrip(".")
        raise OperatorError(f"No rates came: {cause}. Those of {rates_date(conn)} stay in force.") from error
    return FetchedRates(daily.effective_on, store_rates(conn, daily))
