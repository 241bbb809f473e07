"""The use of the mirror's files by cars, and the files that are lost.

There may be ten million photos, so lists of them are streamed in the order of their names.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from psycopg.rows import class_row
from psycopg.sql import SQL, Composable, Composed

from resources.db.batches import chunks, commit_batch
from resources.db.connections import Connection
from resources.db.queries import fetch_value, fetch_values, load_queries
from resources.settings import Settings
from tazzz_assets.enrichment.photos.enricher import CALL_KIND, PHOTOS
from tazzz_assets.enrichment.photos.files import API_PATH, is_photo_name, mirror_folder, names_in
from tazzz_assets.enrichment.queue import queue_where
from tazzz_assets.listings.storage import lock_revs

QUERIES = load_queries(__file__)
_PREFIX = f"{API_PATH}/"
_SOURCE = QUERIES["source"].format(shows_path=QUERIES["shows_path"].format(path=SQL("%(path)s")))
_IN_USE = QUERIES["in_use"].format(shows_path=QUERIES["shows_path"].format(path=SQL("%(prefix)s || name")))
_ANY_CAR = SQL("true")
FETCHED_ROWS = 5000


class UsedPhoto(NamedTuple):
    name: str
    car_ids: list[int]
    do_all_match: bool  # Whether each of those cars meets the caller's condition.


class AscendingNames:
    """A sorted stream that is asked about names in ascending order, and keeps only its position."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = iter(names)
        self._current: str | None = ""

    def __contains__(self, name: str) -> bool:
        while self._current is not None and self._current < name:
            self._current = next(self._names, None)
        return self._current == name


@contextmanager
def used_photos(
    conn: Connection, condition: Composable = _ANY_CAR, parameters: Mapping[str, Any] | None = None
) -> Iterator[Iterator[UsedPhoto]]:
    """Yields the photos that cars name at this moment, in order of name. `condition` is SQL on `car`."""
    # The server keeps the result, so no snapshot stays open while the caller works through it.
    with conn.cursor("used_photos", row_factory=class_row(UsedPhoto), withhold=True) as cursor:
        cursor.itersize = FETCHED_ROWS
        cursor.execute(
            QUERIES["users"].format(condition=condition), {"prefix": _PREFIX, **(parameters or {})}
        )
        yield (photo for photo in cursor if is_photo_name(photo.name))


def names_in_use(conn: Connection, names: Sequence[str]) -> set[str]:
    return set(fetch_values(conn, _IN_USE, {"names": list(names), "prefix": _PREFIX}, prepare=False))


def has_mirrored_photos(conn: Connection) -> bool:
    return bool(fetch_value(conn, QUERIES["has_mirrored"]))


def queue_lost_photos(conn: Connection, settings: Settings) -> int:
    """Queues the cars of each missing file for the mirror, and returns how many files are missing."""

    def queue(car_ids: list[int]) -> None:
        lock_revs(conn, car_ids)
        queue_where(conn, car_ids, {PHOTOS.name: _ANY_CAR})

    lost_count = 0
    with used_photos(conn) as used:
        present = AscendingNames(names_in(mirror_folder(settings)))
        for lost in chunks(photo for photo in used if photo.name not in present):
            lost_count += len(lost)
            for car_ids in chunks(sorted({car_id for photo in lost for car_id in photo.car_ids})):
                commit_batch(conn, partial(queue, car_ids))
    return lost_count


def source_statement(name: str) -> tuple[Composed, dict[str, Any]]:
    """Returns a statement whose one row is a car that shows the photo, and the photo's URL."""
    return _SOURCE, {"path": _PREFIX + name}


def refetch_statement(car_id: int, url: str) -> tuple[SQL, dict[str, Any]]:
    """Returns a statement that queues the car for the mirror, if that is on."""
    return QUERIES["refetch"], {"car_id": car_id, "url": url, "enricher": PHOTOS.name, "kind": CALL_KIND}
