"""Adding synthetic cars to the database, and taking them out."""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from infra.demo.generator.listings import synthetic_listings
from resources.db.batches import BatchRunner, chunks, commit_batch
from resources.db.connections import Connection
from resources.workers import default_workers, start_workers
from tazzz_assets.ingest import journal
from tazzz_assets.ingest.save import save_listings
from tazzz_assets.listings.storage import refresh_statistics

MAX_CARS = 5_000_000


def generate_cars(
    conn: Connection,
    count: int,
    seed: int | None,
    on_progress: Callable[[str], None] = lambda text: None,
    *,
    workers: int | None = 1,
) -> dict[str, int]:
    """They are saved as real cars are. `conn` is in autocommit mode. None is as many `workers` as suit."""
    seed = secrets.randbelow(10**9) if seed is None else seed
    import_id = journal.start_import(conn, f"generate {count} --seed {seed}")
    counts = Counter[str]()
    with start_workers(conn, workers or default_workers(conn, count)) as pool:
        for saved in pool.map(partial(_save_cars, seed), chunks(range(count))):
            counts += saved
            on_progress(f"{counts.total():,} of {count:,} cars")
    outcome = {name: counts[name] for name in ("created", "updated", "unchanged")} | {"seed": seed}
    journal.finish_import(conn, import_id, outcome)
    refresh_statistics(conn, counts["created"])
    return outcome


def _save_cars(seed: int, conn: Connection, numbers: Sequence[int]) -> Counter[str]:
    listings = [listing for number in numbers for listing in synthetic_listings(seed, number)]
    return commit_batch(conn, partial(save_listings, conn, listings))


def remove_generated(runner: BatchRunner) -> int:
    conn = runner.conn

    def next_ids(after_id: int, limit: int) -> list[int]:
        statement = "SELECT id FROM parsed_cars WHERE is_synthetic AND id > %s ORDER BY id LIMIT %s"
        return [car_id for (car_id,) in conn.execute(statement, [after_id, limit])]

    def delete(car_ids: Sequence[int]) -> int:
        return conn.execute("DELETE FROM parsed_cars WHERE id = ANY(%s) AND is_synthetic", [car_ids]).rowcount

    import_id = journal.start_import(conn, "generate --remove")
    removed = sum(runner.run(next_ids, delete))
    journal.finish_import(conn, import_id, {"removed": removed})
    refresh_statistics(conn, removed)
    return removed
