"""Reading a carrier's price list: CSV or a workbook, under Russian or English headings."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tazzz_assets.ingest.files import decode_text
from tazzz_assets.ingest.files.limits import MAX_COLUMNS, MAX_ROWS_ABOVE_HEADER, MB
from tazzz_assets.ingest.files.packed import unpack
from tazzz_assets.ingest.files.tables import Cells
from tazzz_assets.ingest.plain_table.numbers import read_quantity
from tazzz_assets.ingest.plain_table.units import Unit, lookup, unit_of, words_of
from tazzz_assets.listings.errors import BadFile, BadListing
from tazzz_assets.money.delivery import DeliveryPrice
from tazzz_assets.money.tariffs import whole_rubles

MAX_FILE_BYTES = 5 * MB
MAX_ROWS = 50_000
MAX_NAME_CHARS = 100
MAX_PRICE_RUB = 10_000_000

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FIELDS = lookup(
    {
        "city": "город|куда|пункт|направление|city|town|destination|to",
        "carrier": "перевозчик|компания|тк|carrier|company",
        "price": "цена|стоимость|тариф|сумма|price|cost|rate|amount",
    }
)
_ORIGIN_WORDS = {"отправления", "отправки", "откуда", "from", "origin", "departure"}
_UNREADABLE = re.compile(r"[\x00-\x1f\ufffd]")
_CITY = re.compile(r"[^\W\d]+(?:[ .-]{1,2}[^\W\d]+){0,2}")
_TOTAL = re.compile(r"(?:итого?|всего|среднее|(?:sub|grand )?total|sum|average)\b", re.IGNORECASE)


class PriceRow(NamedTuple):
    line: int
    outcome: DeliveryPrice | str  # Or why the row is rejected.


class _Header(NamedTuple):
    cells: list[str]
    columns: dict[str, int]
    unit: Unit


def read_price_list(path: Path) -> list[PriceRow]:
    """Raises `BadFile` where no row can be trusted."""
    rows: list[PriceRow] = []
    for table in _tables(path):
        if found := _find_header(table):
            header, body = found
            rows += filter(None, (_read_row(header, row) for row in body))
    if not rows:
        raise BadFile("it has no rows under headings that name a city and a price, such as Город and Цена")
    return rows


def _tables(path: Path) -> list[list[Cells]]:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
            if len(data) > MAX_FILE_BYTES:
                raise BadFile(f"a price list may have {MAX_FILE_BYTES // MB} MB")
            if data.startswith(_WORKBOOKS):
                with closing(unpack("workbook", stream, MAX_FILE_BYTES)) as sheets:
                    return _at_most(rows for _, rows in sheets)
    except OSError as error:
        raise BadFile(f"the file cannot be read: {error.strerror}") from error
    text = decode_text(data)
    for separator in ";\t|,":
        if _find_header(list(islice(_split(text, separator, strict=False), MAX_ROWS_ABOVE_HEADER + 1))):
            return _at_most([_split(text, separator, strict=True)])
    return []


def _at_most(tables: Iterable[Iterator[Cells]]) -> list[list[Cells]]:
    taken, rows_left = [], MAX_ROWS
    for rows in tables:
        taken.append(list(islice(rows, rows_left + 1)))
        rows_left -= len(taken[-1])
        if rows_left < 0:
            raise BadFile(f"a price list may have {MAX_ROWS:,} rows")
    return taken


def _split(text: str, separator: str, *, strict: bool) -> Iterator[Cells]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield Cells(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadFile(f"line {line} has a broken quote: {error}") from error


def _find_header(table: Sequence[Cells]) -> tuple[_Header, Sequence[Cells]] | None:
    for index, row in enumerate(table[: MAX_ROWS_ABOVE_HEADER + 1]):
        cells = _cleaned(row)[:MAX_COLUMNS]
        fields = list(map(_field_of, cells))
        if "city" not in fields or "price" not in fields:
            continue
        for field in ("city", "carrier", "price"):
            if fields.count(field) > 1:
                raise BadFile(f"line {row.line} has several headings that name a {field}; keep one")
        columns = {field: column for column, field in enumerate(fields) if field}
        heading, body = cells[columns["price"]], table[index + 1 :]
        # An unquoted `Цена, руб.` among commas falls in two, and a unit may have a row of its own.
        after = columns["price"] + 1
        if after < len(cells) and cells[after] and unit_of(cells[after]):
            heading += f" {cells.pop(after)}"
            columns = {field: column - (column > after) for field, column in columns.items()}
        below = dict(enumerate(_cleaned(body[0]))) if body else {}
        if not below.get(columns["city"]) and unit_of(unit := below.get(columns["price"], "")):
            heading, body = f"{heading} {unit}", body[1:]
        return _Header(cells, columns, _unit_in(heading)), body
    return None


def _cleaned(row: Cells) -> list[str]:
    return [" ".join(value.split()) for value in row.values]


def _field_of(heading: str) -> str | None:
    words = words_of(heading) if len(heading) <= MAX_NAME_CHARS else []
    fields = (_FIELDS[word] for word in words if word in _FIELDS)
    return None if _ORIGIN_WORDS.intersection(words) else next(fields, None)


def _unit_in(heading: str) -> Unit:
    words = words_of(heading)
    # A lone letter, as in "с НДС, в т. ч." or "к оплате", is no scale.
    units = [unit for word in words if len(word) > 1 or not word.isalpha() if (unit := unit_of(word))]
    if any(unit.measure not in (None, "RUB") for unit in units):
        raise BadFile(f"the heading {heading!r} names another unit than rubles")
    is_in_thousands = "т р" in " ".join(words)
    return Unit(next((unit.scale for unit in units if unit.scale), 1000 if is_in_thousands else None))


def _read_row(header: _Header, row: Cells) -> PriceRow | None:
    """None for what is no price: a blank, a note, a total or the headings again."""
    cells = _cleaned(row)
    filled = list(filter(None, cells))
    if len(filled) < 2 and not _is_half_a_price(header, cells):
        return None
    if cells[: len(header.cells)] == header.cells or _TOTAL.match(filled[0]):
        return None
    if any(cells[len(header.cells) :]):
        return PriceRow(row.line, "it has more cells than headings; quote a value that holds the separator")
    values = {field: cells[column] for field, column in header.columns.items() if column < len(cells)}
    try:
        city, carrier = _name(values.get("city", "")), _name(values.get("carrier", ""))
        return PriceRow(row.line, DeliveryPrice(city, carrier, _rubles(values.get("price", ""), header.unit)))
    except BadListing as error:
        return PriceRow(row.line, str(error))


def _is_half_a_price(header: _Header, cells: list[str]) -> bool:
    """A lone city or a lone amount, unlike a note, is no sentence."""
    if len(cells) <= max(header.columns.values()):
        return False
    city, price = (cells[header.columns[field]][:MAX_NAME_CHARS] for field in ("city", "price"))
    return price[:1].isdigit() or _CITY.fullmatch(city) is not None


def _name(cell: str) -> str:
    if len(cell) > MAX_NAME_CHARS or _UNREADABLE.search(cell):
        raise BadListing(f"{cell[:30]!r} is unreadable, or longer than {MAX_NAME_CHARS} characters")
    return cell


def _rubles(cell: str, unit: Unit) -> int:
    try:
        amount, _ = read_quantity(cell, unit, ("RUB",))
    except BadListing as error:
        raise BadListing(f"the price {cell[:30]!r} {error}") from error
    if not 0 <= amount <= MAX_PRICE_RUB:
        raise BadListing(f"the price {cell!r} is outside the range 0 to {MAX_PRICE_RUB:,} rubles")
    return whole_rubles(amount)
