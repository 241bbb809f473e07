"""Importing carriers' price lists. A list adds and changes prices, and removes none."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from resources.db.connections import Connection
from tazzz_assets.ingest.delivery_files import read_price_list
from tazzz_assets.ingest.files import find_files
from tazzz_assets.ingest.importer import FileNote
from tazzz_assets.ingest.journal import storable
from tazzz_assets.listings.errors import BadFile
from tazzz_assets.money.delivery import DeliveryPrice, city_keys, store_delivery_prices

MAX_REPORTED_REJECTS = 20


class DeliveryReport(Struct):
    created: int
    updated: int
    unchanged: int
    rejected: int
    first_rejects: list[FileNote]


def import_delivery_prices(conn: Connection, paths: Sequence[Path]) -> DeliveryReport:
    """Of two files that price the same city and carrier, the later wins."""
    prices: dict[tuple[str, str], DeliveryPrice] = {}
    rejects: list[FileNote] = []
    for path in find_files(paths):
        try:
            prices |= _distinct_prices(conn, path, rejects)
        except BadFile as error:
            rejects.append(FileNote(storable(str(path)), storable(str(error))))
    counts = store_delivery_prices(conn, list(prices.values()))
    created, updated, unchanged = counts["created"], counts["updated"], counts["unchanged"]
    return DeliveryReport(created, updated, unchanged, len(rejects), rejects[:MAX_REPORTED_REJECTS])


def _distinct_prices(
    conn: Connection, path: Path, rejects: list[FileNote]
) -> dict[tuple[str, str], DeliveryPrice]:
    rows = read_price_list(path)
    keys = city_keys(conn, [price.city for _, price in rows if isinstance(price, DeliveryPrice)])
    prices: dict[tuple[str, str], DeliveryPrice] = {}
    for line, price in rows:
        if isinstance(price, str):
            cause = price
        elif not keys[price.city]:
            cause = f"{price.city!r} is not a city's name in Cyrillic or Latin letters"
        elif (
            first := prices.setdefault((keys[price.city], price.carrier), price)
        ).price_rub != price.price_rub:
            cause = f"{price.city} has the price {first.price_rub:,} already; name each row's carrier"
        else:
            continue
        rejects.append(FileNote(storable(str(path)), cause, line))
    return prices
