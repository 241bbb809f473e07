"""The Bank of Russia's daily file, XML_daily."""

import codecs
import re
from datetime import date
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from resources.parsing import PastLimit
from resources.parsing.xml_tree import parse_xml
from tazzz_assets.money.rates import DailyRates

MAX_FILE_BYTES = 1_000_000  # A real one has 10,000.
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
    # Every field that matters is ASCII, so a file re-saved in another encoding reads the same.
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = _DECLARATION.sub("", data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")).strip()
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
