"""Importing carriers' price lists, under Russian or English headings. A list removes no price.

The SQL function `delivery_price_rub(city)` reads the stored prices.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from resources.files.discovery import find_files
from resources.files.disk import MB
from resources.files.rows import RejectedRow, TableRow
from resources.files.tables import RowReader, TableKind, is_total, read_table
from resources.files.text import RUSSIAN, UnreadableFile, check_encoding
from tazzz_assets.ingest.journal import SHOWN_REJECTS, FileNote, file_note
from tazzz_assets.ingest.plain_table.units import Unit, lookup, read_quantity, unit_of, words_of
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.money.tariffs import whole_rubles

QUERIES = load_queries(__file__)
MAX_ROWS = 50_000
MAX_NAME_CHARS = 100
MAX_PRICE_RUB = 10_000_000

_FIELDS = lookup(
    {
        "city": "город|куда|пункт|направление|city|town|destination|to",
        "carrier": "перевозчик|компания|тк|carrier|company",
        "price": "цена|стоимость|тариф|сумма|price|cost|rate|amount",
    }
)
_ORIGIN_WORDS = {"отправления", "отправки", "откуда", "from", "origin", "departure"}
_UNREADABLE = re.compile(r"[\x00-\x1f\ufffd\ud800-\udfff]")
_CITY = re.compile(r"[^\W\d]+(?:[ .-]{1,2}[^\W\d]+){0,2}")


class DeliveryReport(Struct):
    created: int
    updated: int
    unchanged: int
    rejected: int
    first_rejects: list[FileNote]


class DeliveryPrice(NamedTuple):
    city: str
    carrier: str
    price_rub: int


class PriceRow(NamedTuple):
    line: int
    price: DeliveryPrice


class _PriceList(TableKind[PriceRow]):
    records_name = "prices"
    no_header = "it has no rows under headings that name a city and a price, such as Город and Цена"
    encodings = RUSSIAN
    max_file_bytes = max_unpacked_bytes = 5 * MB

    def reader_for(self, headings: list[str]) -> RowReader[PriceRow] | None:
        fields = list(map(_field_of, headings))
        if "city" not in fields or "price" not in fields:
            return None
        for field in ("city", "carrier", "price"):
            if fields.count(field) > 1:
                raise UnreadableFile(f"several headings name a {field}; keep one")
        columns = {field: column for column, field in enumerate(fields) if field}
        return partial(_read_row, columns, _unit_in(headings[columns["price"]]))

    def is_unit_of(self, heading: str, text: str) -> bool:
        is_short = len(text) <= MAX_NAME_CHARS
        return is_short and _field_of(heading) == "price" and unit_of(text) not in (None, Unit())


def import_delivery_prices(
    conn: Connection, paths: Sequence[Path], encoding: str | None = None
) -> DeliveryReport:
    """Stores the files' prices. Of two files that price the same city and carrier, the later wins."""
    encoding = check_encoding(encoding)
    prices: dict[tuple[str, str], DeliveryPrice] = {}
    rejects: list[FileNote] = []
    for path in find_files(paths):
        try:
            distinct, rejected = _distinct_prices(conn, read_price_list(path, encoding))
        except UnreadableFile as error:
            rejects.append(file_note(path, error))
        else:
            prices |= distinct
            rejects += [file_note(path, row.cause, row.line) for row in rejected]
    counts = _store_delivery_prices(conn, list(prices.values()))
    created, updated, unchanged = counts["created"], counts["updated"], counts["unchanged"]
    return DeliveryReport(created, updated, unchanged, len(rejects), rejects[:SHOWN_REJECTS])


def read_price_list(path: Path, encoding: str | None = None) -> list[PriceRow | RejectedRow]:
    """Returns the file's rows. Raises `UnreadableFile` where none can be trusted."""
    with closing(read_table(path, _PriceList(), encoding)) as outcomes:
        rows = list(islice(outcomes, MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise UnreadableFile(f"a price list may have {MAX_ROWS:,} rows")
    if not rows:
        raise UnreadableFile(_PriceList.no_header)
    return rows


def _distinct_prices(
    conn: Connection, rows: list[PriceRow | RejectedRow]
) -> tuple[dict[tuple[str, str], DeliveryPrice], list[RejectedRow]]:
    keys = _city_keys(conn, [row.price.city for row in rows if isinstance(row, PriceRow)])
    prices: dict[tuple[str, str], DeliveryPrice] = {}
    rejects = []
    for row in rows:
        if isinstance(row, RejectedRow):
            rejects.append(row)
            continue
        line, price = row
        if not keys[price.city]:
            cause = f"{price.city!r} is not a city's name in Cyrillic or Latin letters"
            rejects.append(RejectedRow(line, cause))
            continue
        first = prices.setdefault((keys[price.city], price.carrier), price)
        if first.price_rub != price.price_rub:
            cause = f"{price.city} has the price {first.price_rub:,} already; name each row's carrier"
            rejects.append(RejectedRow(line, cause))
    return prices, rejects


def _field_of(heading: str) -> str | None:
    words = words_of(heading) if len(heading) <= MAX_NAME_CHARS else []
    fields = (_FIELDS[word] for word in words if word in _FIELDS)
    return None if _ORIGIN_WORDS.intersection(words) else next(fields, None)


def _unit_in(heading: str) -> Unit:
    words = words_of(heading)
    # A lone letter, as in "с НДС, в т. ч." or "к оплате", is no scale.
    units = [unit for word in words if len(word) > 1 or not word.isalpha() if (unit := unit_of(word))]
    if any(unit.measure not in (None, "RUB") for unit in units):
        raise UnreadableFile(f"the heading {heading!r} names another unit than rubles")
    is_in_thousands = "т р" in " ".join(words)
    return Unit(next((unit.scale for unit in units if unit.scale), 1000 if is_in_thousands else None))


def _read_row(columns: dict[str, int], unit: Unit, row: TableRow) -> PriceRow | RejectedRow | None:
    """Returns the row's price or its rejection, or None for a note or a total."""
    filled = list(filter(None, row.cells))
    values = {
        field: " ".join("".join(row.cells[place : place + 1]).split()) for field, place in columns.items()
    }
    city, price = values["city"], values["price"]
    # A lone city or a lone amount is half a price, but a sentence is a note.
    is_note = len(filled) < 2 and not (price[:1].isdigit() or _CITY.fullmatch(city[:MAX_NAME_CHARS]))
    if not filled or is_note or is_total(filled[0]):
        return None
    try:
        names = _name(city), _name(values.get("carrier", ""))
        return PriceRow(row.line, DeliveryPrice(*names, _rubles(price, unit)))
    except BadListing as error:
        return RejectedRow(row.line, str(error))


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


def _city_keys(conn: Connection, cities: Sequence[str]) -> dict[str, str]:
    """Returns the key by which the database compares each city; it is empty if the text names none."""
    return {row.city: row.key for row in fetch_rows(conn, QUERIES["city_keys"], {"cities": list(cities)})}


def _store_delivery_prices(conn: Connection, prices: Sequence[DeliveryPrice]) -> Counter[str]:
    """Stores prices, at most one for a city and carrier. Counts `created`, `updated` and `unchanged`."""
    columns = {name: [getattr(price, name) for price in prices] for name in DeliveryPrice._fields}
    written = fetch_values(conn, QUERIES["store"], columns)
    counts = Counter("created" if is_new else "updated" for is_new in written)
    counts["unchanged"] = len(prices) - counts.total()
    return counts
