"""Stored cards: building them in bulk, compressing and writing them, and which builder may write.

The database names one active builder; any other version only builds cards live.

A full card begins with the fields of its feed card, so `card_full` holds only the rest. It is a zstd frame
that names one of the files in `dictionaries/`, so a file there is never changed or removed.

To add a better one, save the output of the demo generator's `train_card_dictionary(N)` as `N.zdict` with the
next N; the highest compresses. Raise `BUILDER_VERSION` with it, so that the earlier release rebuilds those
cards after a downgrade.
"""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from resources.compression import FAST_LEVEL, DamagedFrame, decompress, ship_dictionary
from resources.db.connections import Connection
from resources.db.queries import fetch_value, fetch_values, load_queries
from tazzz_assets.cards.build.builder import BUILDER_VERSION, BuiltCard, build_card
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.storage import decode_car

DICTIONARIES_FOLDER = Path(__file__).with_name("dictionaries")
# It spans a dictionary and the largest card. A wider one has larger tables to copy for each card.
_WINDOW_LOG = 18

_SHIPPED = [ship_dictionary(path.read_bytes(), _WINDOW_LOG) for path in DICTIONARIES_FOLDER.glob("*.zdict")]
CARD_DICTIONARY = max(_SHIPPED, key=attrgetter("id"))

QUERIES = load_queries(__file__)


def activate_builder(conn: Connection) -> None:
    """Makes this code's builder the active one, whether it is newer than the last or older."""
    conn.execute(
        "INSERT INTO card_builder (version) VALUES (%s) ON CONFLICT (is_only_row) DO UPDATE"
        " SET version = excluded.version, activated_at = now()"
        " WHERE card_builder.version <> excluded.version",
        [BUILDER_VERSION],
    )


def activate_first_builder(conn: Connection) -> None:
    if active_builder(conn) is None:
        activate_builder(conn)


def active_builder(conn: Connection) -> int | None:
    version: int | None = fetch_value(conn, "SELECT version FROM card_builder")
    return version


def is_builder_active(conn: Connection) -> bool:
    return active_builder(conn) == BUILDER_VERSION


def compress_card(text: bytes) -> bytes:
    return CARD_DICTIONARY.compress(text, FAST_LEVEL)


def part_after_feed(card: BuiltCard) -> bytes:
    return card.full[len(card.feed) - 1 :]


def pack_card(card: BuiltCard) -> bytes:
    return compress_card(part_after_feed(card))


def unpack_card(feed: bytes, frame: bytes) -> bytes:
    """Returns the full card of a stored row. Raises DamagedFrame."""
    text = decompress(frame)
    if not text.startswith(b","):  # Builder 2 stored the whole card.
        return text
    if not feed.endswith(b"}"):
        raise DamagedFrame("the feed card that it continues is damaged")
    return feed[:-1] + text


class Builds(NamedTuple):
    cards: list[BuiltCard]
    errors: dict[int, str]  # By car id.


def build_cards(cars: Mapping[int, Car | str]) -> Builds:
    """Builds the cards of cars or of their undecoded rows. A car that fails does not stop the others."""
    builds = Builds([], {})
    for car_id, car in cars.items():
        try:
            builds.cards.append(build_card(decode_car(car) if isinstance(car, str) else car))
        except Exception as error:  # The builder is pure, so the cause is this car and never an outage.
            builds.errors[car_id] = f"{type(error).__name__}: {error}"
    return builds


def store_cards(conn: Connection, cards: Sequence[BuiltCard]) -> list[int]:
    """Stores the cards that are still current, if this builder is the active one. Returns their revs."""
    if not cards:
        return []
    parameters = {
        "version": BUILDER_VERSION,
        "car_ids": [card.car_id for card in cards],
        "revs": [card.rev for card in cards],
        "feeds": [card.feed for card in cards],
        "fulls": [pack_card(card) for card in cards],
    }
    return fetch_values(conn, QUERIES["store"], parameters)


def project_cars(conn: Connection, cars: Iterable[Car]) -> None:
    """Stores the cards of cars that the caller has just written, in its transaction.

    The outbox entries of those writes are deleted too, except where the card was not stored.
    """
    delete_entries(conn, store_cards(conn, build_cards({car.id: car for car in cars}).cards))


def delete_entries(conn: Connection, entry_ids: Sequence[int]) -> None:
    if entry_ids:
        conn.execute(QUERIES["delete_entries"], {"ids": list(entry_ids)})


def outdated_among(conn: Connection, car_ids: Sequence[int]) -> list[int]:
    return fetch_values(conn, QUERIES["outdated_among"], {"ids": list(car_ids), "version": BUILDER_VERSION})
