"""Generates cars from a seed, saves and removes them, and trains the cards' dictionary on them."""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from hashlib import blake2b

from infra.demo.generator.drafts import complete, draft
from infra.demo.generator.randomness import TODAY, CarRandom
from infra.demo.platforms.registry import PROFILES
from resources.compression import train_dictionary
from resources.db.batches import BatchRunner, chunks, commit_batch
from resources.db.connections import Connection
from resources.db.queries import fetch_values
from resources.workers import default_workers, start_workers
from tazzz_assets.cards.build.builder import build_card
from tazzz_assets.cards.store.projections import part_after_feed
from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.ingest import journal
from tazzz_assets.ingest.saving.merge import attach, merge_facts
from tazzz_assets.ingest.saving.save import derive, save_listings
from tazzz_assets.listings.model import Car, Listing
from tazzz_assets.listings.storage import refresh_statistics
from tazzz_assets.listings.upkeep import tidy_after
from tazzz_assets.money.rates import DEFAULT_COSTS, Rate, Rates
from tazzz_assets.money.tariffs import load_tariffs
from tazzz_assets.operations.desk.activity import forget_synthetic_counts

_SLOTS = [profile for profile in PROFILES.values() for _ in range(profile.share_pct)]
# It is coprime to the 100 slots, so any 100 numbers in a row visit each once, and neighbours differ.
_STRIDE = 37

MAX_CARS = 5_000_000

DICTIONARY_BYTES = 128 * 1024
DICTIONARY_CARS = 3000
# No benchmark or demo uses it, so none of their cards is a sample.
DICTIONARY_SEED = 2**63
_RUB_PER_UNIT = {"CNY": "11.027", "EUR": "88.2826", "KRW": "0.0510113", "USD": "75.5273"}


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
            tidy_after(conn, saved["updated"], queued_rows=saved["created"])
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
    forget_synthetic_counts(conn)
    journal.finish_import(conn, import_id, {"removed": removed})
    refresh_statistics(conn, removed)
    return removed


def train_card_dictionary(dictionary_id: int, cars_count: int = DICTIONARY_CARS) -> bytes:
    """Returns a dictionary for full cards, the same while the generator, the builder and zstd are."""
    exchange = {currency: Rate(Decimal(rub), TODAY) for currency, rub in _RUB_PER_UNIT.items()}
    rates = Rates(TODAY, exchange, load_tariffs(), DEFAULT_COSTS)
    cards = (_compressed_part(number, rates) for number in range(cars_count))
    content = train_dictionary(cards, DICTIONARY_BYTES, dictionary_id)
    if content is None:
        raise ValueError(f"{cars_count} cars are too few to train a dictionary on")
    return content


def _compressed_part(number: int, rates: Rates) -> bytes:
    detail, *attachments = synthetic_listings(DICTIONARY_SEED, number)
    car = Car(id=number + 1, platform=detail.platform, source_id=detail.source_id)
    merge_facts(car, detail, is_thinner=False)
    for attachment in attachments:
        attach(car, attachment)
    derive(car, None, shipped_glossary(), rates)
    return part_after_feed(build_card(car))
