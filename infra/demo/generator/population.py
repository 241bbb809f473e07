"""Generating synthetic cars from a seed, saving them, and taking them out again."""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import blake2b

from infra.demo.generator.drafts import complete, draft
from infra.demo.generator.randomness import CarRandom
from infra.demo.platforms.registry import PROFILES
from resources.db.batches import BatchRunner, chunks, commit_batch
from resources.db.connections import Connection
from resources.db.queries import fetch_values
from resources.workers import default_workers, start_workers
from tazzz_assets.ingest import journal
from tazzz_assets.ingest.saving.save import save_listings
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.storage import refresh_statistics

_SLOTS = [profile for profile in PROFILES.values() for _ in range(profile.share_pct)]
# It is coprime to the 100 slots, so any 100 numbers in a row visit each once, and neighbours differ.
_STRIDE = 37

MAX_CARS = 5_000_000


def synthetic_listings(seed: int, number: int) -> list[Listing]:
    """Returns one car's detail record, then its reports. They depend only on the seed and the number."""
    source_id = f"synthetic-{_short(seed)}-{_short(number)}"
    rng = CarRandom(source_id)
    profile = _SLOTS[number * _STRIDE % len(_SLOTS)]
    return complete(draft(rng, profile, source_id, rng.digits(8)))


def _short(value: int) -> str:
    """Returns the number as text that fits in an id, hashed if it is too long."""
    if value.bit_length() <= 64:
        return str(value)
    return "x" + blake2b(hex(value).encode(), digest_size=16).hexdigest()


def generate_cars(
    conn: Connection,
    count: int,
    seed: int | None,
    on_progress: Callable[[str], None] = lambda text: None,
    *,
    workers: int | None = 1,
) -> dict[str, int]:
    """Saves new cars as real ones are saved. `conn` is in autocommit mode; `workers=None` picks a count."""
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
        return fetch_values(conn, statement, [after_id, limit])

    def delete(car_ids: Sequence[int]) -> int:
        return conn.execute("DELETE FROM parsed_cars WHERE id = ANY(%s) AND is_synthetic", [car_ids]).rowcount

    import_id = journal.start_import(conn, "generate --remove")
    removed = sum(runner.run(next_ids, delete))
    journal.finish_import(conn, import_id, {"removed": removed})
    refresh_statistics(conn, removed)
    return removed
