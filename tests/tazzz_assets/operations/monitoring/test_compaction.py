from resources.compression import compress, decompress
from tazzz_assets.cards.store.projections import compress_card
from tazzz_assets.listings.payloads import MAX_SAMPLES, MIN_SAMPLES
from tazzz_assets.operations.monitoring import compaction
from tazzz_assets.operations.monitoring.compaction import Compacted, compact_storage
from tests.fixtures.cars import (
    queued,
    record,
    save_records,
    stored_frames,
    stored_records,
    unthrottled,
    value,
)

CARDS = "SELECT car_id, card_full FROM card_projections ORDER BY car_id"
SET_CARD = "UPDATE card_projections SET card_full = %s WHERE car_id = %s"
SET_PAYLOAD = "UPDATE raw_payloads SET payload_zstd = %s WHERE car_id = %s"


def store_plain_frames(db, count):
    """Stores frames as before there were dictionaries. Car N has record N."""
    for first in range(1, count + 1, 50):
        save_records(db, range(first, min(first + 50, count + 1)))
    cards = db.execute(CARDS).fetchall()
    db.cursor().executemany(SET_CARD, [(compress(decompress(frame)), car_id) for car_id, frame in cards])
    db.cursor().executemany(SET_PAYLOAD, [(compress(record(car_id)), car_id) for car_id, _ in cards])
    return cards


def test_plain_frames_shrink_once_and_keep_their_content(db):
    cards = store_plain_frames(db, MIN_SAMPLES)
    db.execute(SET_PAYLOAD, [b"junk", 1])

    done = compact_storage(unthrottled(db, batch_rows=60))
    assert (done.cards, done.payloads, done.damaged) == (MIN_SAMPLES, MIN_SAMPLES - 1, 1)
    assert done.saved_bytes > 1000 * MIN_SAMPLES
    assert (db.execute(CARDS).fetchall(), queued(db)) == (cards, [])
    assert compact_storage(unthrottled(db)) == Compacted(damaged=1)
    db.execute(SET_PAYLOAD, [compress(record(1)), 1])
    assert stored_records(db) == [record(car_id) for car_id, _ in cards]


def test_a_site_that_changed_its_layout_gets_a_new_dictionary(db):
    save_records(db, range(MIN_SAMPLES))
    save_records(db, range(MIN_SAMPLES, MIN_SAMPLES + MAX_SAMPLES), layout="new")
    records, (first, *_, last) = stored_records(db), stored_frames(db)

    done = compact_storage(unthrottled(db))
    assert (done.new_dictionaries, done.payloads, stored_records(db)) == (1, MAX_SAMPLES, records)
    new_first, *_, new_last = stored_frames(db)
    assert new_first == first
    assert len(new_last) * 10 < len(last)


def test_another_writers_rows_are_neither_overwritten_nor_waited_for(db, other_db, monkeypatch):
    store_plain_frames(db, MIN_SAMPLES)
    card, payload, replace = compress_card(b"newer"), compress(b"newer"), compaction._replace

    def replace_after_a_write(conn, subject, rows):
        other_db.execute(*((SET_CARD, [card, 1]) if subject == "cards" else (SET_PAYLOAD, [payload, 1])))
        with other_db.transaction():
            table = "card_projections" if subject == "cards" else "raw_payloads"
            other_db.execute(f"SELECT FROM {table} WHERE car_id = 2 FOR UPDATE")
            return replace(conn, subject, rows)

    monkeypatch.setattr(compaction, "_replace", replace_after_a_write)
    done = compact_storage(unthrottled(db))
    assert (done.cards, done.payloads) == (MIN_SAMPLES - 2, MIN_SAMPLES - 2)
    assert value(db, "SELECT card_full FROM card_projections WHERE car_id = 1") == card
    assert stored_frames(db)[0] == payload
