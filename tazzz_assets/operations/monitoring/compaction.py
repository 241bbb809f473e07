"""Compressing stored cards and source records again, with today's dictionaries. No content changes."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from msgspec import Struct

from resources.compression import DamagedFrame, Dictionary, decompress, dictionary_id
from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from tazzz_assets.cards.store.projections import CARD_DICTIONARY, compress_card
from tazzz_assets.listings import payloads
from tazzz_assets.listings.payloads import MAX_SAMPLES, MIN_SAMPLES, PayloadSource, pack_with
from tazzz_assets.listings.storage import next_car_ids

QUERIES = load_queries(__file__)
# A new dictionary has all records of its source rewritten, which a small gain does not pay for.
WORTHWHILE_SHARE = 0.85


class Compacted(Struct):
    new_dictionaries: int = 0
    cards: int = 0
    payloads: int = 0
    saved_bytes: int = 0
    damaged: int = 0  # Frames that do not open. They are left as they are.


def compact_storage(runner: BatchRunner) -> Compacted:
    """Recompresses every car's frames. A frame names its dictionary, so a second run skips what is done."""
    conn = runner.conn
    sources = fetch_rows(conn, QUERIES["sources"], {"min_rows": MIN_SAMPLES})
    trained = sum(_retrain(conn, PayloadSource(source.platform, source.kind)) for source in sources)
    batches = runner.run(
        partial(next_car_ids, conn), lambda ids: _compact_cards(conn, ids) + _compact_payloads(conn, ids)
    )
    return Compacted(trained, **sum(batches, Counter[str]()))


def _retrain(conn: Connection, source: PayloadSource) -> bool:
    """Trains a dictionary on the latest cars' records, and keeps it if it pays on records that it has not
    seen.
    """
    wanted = source._asdict() | {"limit": MAX_SAMPLES}
    latest = fetch_rows(conn, QUERIES["latest_payloads"], wanted, binary=True)
    samples = payloads.read_samples(conn, [row.frame for row in latest])
    unseen, seen = samples[::4], [sample for place, sample in enumerate(samples) if place % 4]
    candidate = payloads.train_on(conn, seen)
    current = payloads.newest_dictionaries(conn, [source]).get(source)

    def packed_bytes(dictionary: Dictionary | None) -> int:
        return sum(len(pack_with(dictionary, sample)) for sample in unseen)

    if candidate is None or packed_bytes(candidate) > WORTHWHILE_SHARE * packed_bytes(current):
        return False
    payloads.add_dictionary(conn, source, candidate, len(seen))
    return True


def _compact_cards(conn: Connection, car_ids: Sequence[int]) -> Counter[str]:
    counts = Counter[str]()
    smaller = [
        {"ids": row.car_id, "olds": row.frame, "news": new_frame}
        for row in fetch_rows(conn, QUERIES["read_cards"], {"ids": list(car_ids)}, binary=True)
        if (new_frame := _repacked(row.frame, CARD_DICTIONARY, compress_card, decompress, counts))
    ]
    return counts + _replace(conn, "cards", smaller)


def _compact_payloads(conn: Connection, car_ids: Sequence[int]) -> Counter[str]:
    counts, unpack = Counter[str](), partial(payloads.unpack_payload, conn)
    rows = fetch_rows(conn, QUERIES["read_payloads"], {"ids": list(car_ids)}, binary=True)
    newest = payloads.newest_dictionaries(conn, {PayloadSource(row.platform, row.kind) for row in rows})
    smaller = [
        {"ids": row.car_id, "kinds": row.kind, "olds": row.frame, "news": new_frame}
        for row in rows
        if (dictionary := newest.get(PayloadSource(row.platform, row.kind)))
        and (new_frame := _repacked(row.frame, dictionary, partial(pack_with, dictionary), unpack, counts))
    ]
    return counts + _replace(conn, "payloads", smaller)


def _repacked(
    frame: bytes,
    dictionary: Dictionary,
    pack: Callable[[bytes], bytes],
    unpack: Callable[[bytes], bytes],
    counts: Counter[str],
) -> bytes | None:
    """Returns the frame packed with this dictionary, or None unless that is smaller."""
    try:
        if dictionary_id(frame) == dictionary.id:
            return None
        new_frame = pack(unpack(frame))
    except DamagedFrame:
        counts["damaged"] += 1
        return None
    return new_frame if len(new_frame) < len(frame) else None


def _replace(conn: Connection, subject: str, rows: Sequence[dict[str, Any]]) -> Counter[str]:
    if not rows:
        return Counter()
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    savings = fetch_values(conn, QUERIES[f"replace_{subject}"], columns)
    return Counter({subject: len(savings), "saved_bytes": sum(savings)})
