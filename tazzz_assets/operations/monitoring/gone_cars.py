"""Deleting cars that were sold or removed long ago, and the photos that no other car shows.

Cards, source records, price history and visitors' views go with their car by foreign keys. The log of
changes and the spec sheets stay: the first has told of the car's removal, and the second belong to trims.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from resources.db.batches import BatchRunner, chunks
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.enrichment.photos.files import held_still, mirror_folder, names_in, photo_path
from tazzz_assets.enrichment.photos.usage import UsedPhoto, names_in_use, used_photos
from tazzz_assets.listings.storage import refresh_statistics
from tazzz_assets.operations.monitoring.folders import is_older

QUERIES = load_queries(__file__)
_IS_LONG_GONE = QUERIES["is_long_gone"]


def count_gone_cars(conn: Connection, settings: Settings, before: datetime) -> tuple[int, int]:
    """Returns how many cars and photos `prune_gone_cars` would delete."""
    ((cars,),) = conn.execute(QUERIES["count"].format(is_long_gone=_IS_LONG_GONE), {"before": before})
    with _needless_photos(conn, settings, before) as photos:
        return cars, sum(1 for _ in photos)


def prune_gone_cars(runner: BatchRunner, settings: Settings, before: datetime) -> tuple[int, int]:
    """Returns how many cars and photos it deleted."""
    conn = runner.conn

    def next_ids(after_id: int, limit: int) -> list[int]:
        parameters = {"after_id": after_id, "limit": limit, "before": before}
        return [car_id for (car_id,) in conn.execute(QUERIES["next_ids"], parameters, prepare=False)]

    def delete(car_ids: Sequence[int]) -> int:
        parameters = {"ids": list(car_ids), "before": before}
        conn.execute(QUERIES["lock"], parameters, prepare=False)
        statement = QUERIES["delete"].format(is_long_gone=_IS_LONG_GONE)
        return conn.execute(statement, parameters, prepare=False).rowcount

    photos_count = 0
    with _needless_photos(conn, settings, before) as photos:
        cars_count = sum(runner.run(next_ids, delete))
        with held_still(settings):
            for paths in chunks(photos):
                # A car may have been spared or added since the photos were listed.
                in_use = names_in_use(conn, [path.name for path in paths])
                for path in paths:
                    if path.name not in in_use:
                        path.unlink(missing_ok=True)
                        photos_count += 1
    refresh_statistics(conn, cars_count)
    return cars_count, photos_count


@contextmanager
def _needless_photos(conn: Connection, settings: Settings, before: datetime) -> Iterator[Iterator[Path]]:
    """Gives the files that only long-gone cars show, and the old ones that no car shows."""
    folder = mirror_folder(settings)

    def needless(used: Iterator[UsedPhoto]) -> Iterator[Path]:
        photo = next(used, None)
        for name in names_in(folder):
            while photo and photo.name < name:
                photo = next(used, None)
            path = photo_path(folder, name)
            if photo.do_all_match if photo and photo.name == name else is_older(path, before):
                yield path

    with used_photos(conn, _IS_LONG_GONE, {"before": before}) as used:
        yield needless(used)
