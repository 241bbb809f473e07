"""Packing stored cars changes no car, loses no write, and gives the space back."""

from contextlib import suppress

import psycopg
import pytest

from infra.demo.generator.population import generate_cars
from tazzz_assets.listings import upkeep
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.packing import PACKED_COLUMNS
from tazzz_assets.listings.storage import decode_cars, insert_cars
from tazzz_assets.operations.packing.stored_cars import is_packing_due, pack_stored_cars
from tests.fixtures.cars import car, listing, queued, save, save_many, unthrottled, value

TOAST_BYTES = "SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE oid = 'parsed_cars'::regclass"


def store_as_released(db):
    as_plain = ", ".join(f"plain_{name} = texts.{name}" for name in PACKED_COLUMNS)
    db.execute(f"UPDATE parsed_cars AS car SET {as_plain} FROM car_texts AS texts WHERE texts.id = car.id")
    db.execute("INSERT INTO unpacked_cars SELECT max(id) FROM parsed_cars")


@pytest.fixture
def fresh_bytes(db):
    """Stores 120 cars as the release did, and gives the size that their TOAST had while they were packed."""
    generate_cars(db, 120, seed=3)
    packed_bytes = value(db, TOAST_BYTES)
    store_as_released(db)
    db.execute("VACUUM FULL parsed_cars")
    return packed_bytes


def test_the_files_shrink_and_writes_between_the_batches_stand(db, other_db, fresh_bytes, monkeypatch):
    monkeypatch.setattr(upkeep, "MIN_ROWS_BETWEEN_TIDYINGS", 10)
    assert value(db, TOAST_BYTES) > 2 * fresh_bytes
    before, edited = decode_cars(db, range(1, 121)), [1, 120]

    def edit(progress):
        if progress.done_rows == 60:
            other_db.execute("UPDATE car_texts SET description = 'Новый текст' WHERE id = ANY(%s)", [edited])

    assert pack_stored_cars(unthrottled(db, 10, on_progress=edit)).cars >= 120
    assert value(db, TOAST_BYTES) < 1.5 * fresh_bytes
    assert decode_cars(db, range(2, 120)) == before[1:-1]
    assert ([each.description for each in decode_cars(db, edited)], queued(db)) == (
        ["Новый текст"] * 2,
        edited,
    )


def test_the_files_shrink_though_a_backup_ran_beside_most_of_the_packing(
    db, other_db, fresh_bytes, monkeypatch
):
    monkeypatch.setattr(upkeep, "MIN_ROWS_BETWEEN_TIDYINGS", 5)
    other_db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
    pack_stored_cars(unthrottled(db, 5, on_progress=lambda now: now.done_rows == 80 and other_db.rollback()))
    assert value(db, TOAST_BYTES) < 1.5 * fresh_bytes


def test_packing_waits_for_a_table_that_another_vacuum_holds(db, other_db):
    generate_cars(db, 3, seed=3)
    store_as_released(db)
    db.execute("SET lock_timeout = 50")
    with other_db.transaction():
        other_db.execute("LOCK parsed_cars IN SHARE UPDATE EXCLUSIVE MODE")
        with pytest.raises(psycopg.errors.LockNotAvailable):
            pack_stored_cars(unthrottled(db))
    assert value(db, "SELECT count(packed_options) FROM parsed_cars") == 0


def test_later_runs_pack_what_sql_wrote_and_leave_a_draft(db):
    save(db, listing(1), listing(2), listing(3, status=Status.DRAFT))
    odd = '{"findings": 7, "mine": [1.50, "100%"]}'
    db.execute("UPDATE car_texts SET inspection = %s WHERE id > 1", [odd])
    revs = value(db, "SELECT sum(rev) FROM parsed_cars")
    assert pack_stored_cars(unthrottled(db)).cars == 1
    assert value(db, "SELECT array_agg(id) FROM parsed_cars WHERE plain_inspection IS NOT NULL") == [3]
    assert value(db, "SELECT inspection::text = %s::jsonb::text FROM car_texts WHERE id = 2", odd)
    assert value(db, "SELECT sum(rev) FROM parsed_cars") == revs


def test_a_visitors_words_never_become_fragments(db):
    own = Car(platform="tazzz", source_id="visitor-1", status=Status.ACTIVE, options=["Звоните Анне"])
    insert_cars(db, [own])
    pack_stored_cars(unthrottled(db))
    assert (car(db).options, value(db, "SELECT count(*) FROM shared_texts")) == (own.options, 0)


def test_a_car_gains_its_option_bits_in_sight_of_the_column_index_alone(db):
    save(db, listing(options=["Люк"]))
    store_as_released(db)
    db.execute(
        "ALTER TABLE parsed_cars DISABLE TRIGGER derive_flags; UPDATE parsed_cars SET option_bits = NULL;"
        " ALTER TABLE parsed_cars ENABLE TRIGGER derive_flags; TRUNCATE catalog_changes, unnumbered_changes"
    )
    before = car(db)
    pack_stored_cars(unthrottled(db))
    assert (value(db, "SELECT option_codes(option_bits) FROM parsed_cars"), car(db)) == (["sunroof"], before)
    assert value(db, "SELECT array_agg(car_id) FROM catalog_changes") == [1]
    assert value(db, "SELECT count(*) FROM car_changes WHERE car_id = 1") == 0


def test_what_an_interrupted_rebuild_of_an_index_left_is_dropped(db, other_db):
    invalid = "SELECT count(*) FROM pg_index WHERE NOT indisvalid"
    save_many(db, 1)
    store_as_released(db)
    with other_db.transaction(), suppress(psycopg.errors.LockNotAvailable):
        other_db.execute("UPDATE parsed_cars SET last_seen_at = now()")
        db.execute("SET lock_timeout = 50")
        db.execute("REINDEX INDEX CONCURRENTLY parsed_cars_pkey")
    db.execute("RESET lock_timeout")
    assert value(db, invalid) == 1
    pack_stored_cars(unthrottled(db))
    assert (value(db, invalid), is_packing_due(db)) == (0, False)


def test_new_cars_cause_no_vacuum_of_the_large_tables(db, monkeypatch):
    monkeypatch.setattr(upkeep, "MIN_ROWS_BETWEEN_TIDYINGS", 3)
    save_many(db, 3)
    vacuums = "SELECT pg_stat_get_vacuum_count('parsed_cars'::regclass)"
    upkeep.tidy_after(db, 2, queued_rows=1)
    assert (value(db, "SELECT count(*) FROM unnumbered_changes"), value(db, vacuums)) == (0, 0)
    upkeep.tidy_after(db, 1, queued_rows=2)
    assert value(db, vacuums) == 1


def test_a_long_pass_numbers_the_log_as_it_goes(db, monkeypatch):
    monkeypatch.setattr(upkeep, "MIN_ROWS_BETWEEN_TIDYINGS", 3)
    save_many(db, 3)
    for rows, unnumbered in ((2, 3), (1, 0)):
        upkeep.tidy_after(db, rows)
        assert value(db, "SELECT count(*) FROM unnumbered_changes") == unnumbered
