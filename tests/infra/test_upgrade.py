"""What earlier releases stored opens whole after the upgrade."""

import shutil

import zstandard

from infra.database import MIGRATIONS, migrate_database
from infra.demo.generator.population import generate_cars
from resources.compression import dictionary_id
from resources.db.connections import connect
from resources.db.migrations import migrate
from tazzz_assets.cards.build.builder import BUILDER_VERSION, build_card
from tazzz_assets.cards.verify.health import inspect_car
from tazzz_assets.listings.payloads import MIN_SAMPLES
from tazzz_assets.listings.storage import decode_car
from tests.fixtures.cars import page, value
from tests.fixtures.payloads import record, stored_frames, stored_records

MIGRATIONS_BEFORE_DICTIONARIES, RELEASED_MIGRATIONS = 27, 30
CAR_IDS = range(1, MIN_SAMPLES + 1)
# As long as saving allows, in four-byte characters that do not compress: an index holds two.
LONGEST_NAME = "".join(chr(0x20000 + place * 7919 % 40_000) for place in range(200))


def migrate_first(conn, count, folder):
    folder.mkdir()
    for path in sorted(MIGRATIONS.glob("*.sql"))[:count]:
        shutil.copy(path, folder)
    migrate(conn, folder)


def store_as_released(conn):
    pack = zstandard.ZstdCompressor(level=3, write_checksum=True).compress
    for car_id in CAR_IDS:
        name = LONGEST_NAME if car_id == 1 else "Kia"
        conn.execute(
            "INSERT INTO parsed_cars (platform, source_id, make, model) VALUES ('encar', %s, %s, %s)",
            [str(car_id), name, name],
        )
        conn.execute(
            "INSERT INTO raw_payloads (car_id, kind, is_copy, platform, payload_zstd)"
            " VALUES (%s, 'detail', false, 'encar', %s)",
            [car_id, pack(record(car_id))],
        )
    card = build_card(
        decode_car(value(conn, "SELECT to_json(car)::text FROM parsed_cars AS car WHERE id = 2"))
    )
    conn.execute(
        "INSERT INTO card_projections (car_id, rev, builder_version, card_feed, card_full)"
        " SELECT id, rev, %s, %s, %s FROM parsed_cars WHERE id = 2",
        [BUILDER_VERSION, card.feed.decode(), pack(card.full)],
    )


def test_cars_cards_and_source_records_outlast_the_upgrade_and_compacting(
    tazzz, clone_database, tmp_path, monkeypatch
):
    url = clone_database("template1")
    monkeypatch.setenv("TAZZZ_DATABASE_URL", url)
    records = [record(car_id) for car_id in CAR_IDS]
    with connect(url) as conn:
        migrate_first(conn, MIGRATIONS_BEFORE_DICTIONARIES, tmp_path / "released")
        store_as_released(conn)
        assert migrate_database(conn)

        shown = inspect_car(conn, 2, with_raw=True)
        assert (shown["card"]["make"], shown["is_card_current"]) == ("Kia", True)
        assert stored_records(conn) == records
        assert [card["id"] for card in page(conn, make=LONGEST_NAME)["items"]] == [1]

        assert tazzz("db", "compact", "--yes", "--json").json["cards"] == 1
        assert all(map(dictionary_id, stored_frames(conn)))
        assert (inspect_car(conn, 2, with_raw=True), stored_records(conn)) == (shown, records)


def test_released_cars_gain_the_facts_of_the_new_filters_as_a_save_gives_them_and_keep_their_cards(
    db, clone_database, tmp_path
):
    facts = (
        "SELECT id, has_photos, has_accidents, customs_age, has_low_recycling_fee, price_valid_until"
        " FROM parsed_cars ORDER BY id"
    )
    untouched = "SELECT (SELECT sum(rev) FROM parsed_cars), (SELECT count(*) FROM unnumbered_changes)"
    generate_cars(db, 200, seed=5)
    assert value(db, "SELECT count(customs_age) FROM parsed_cars WHERE landed_price_rub IS NULL")
    rows = value(db, "SELECT json_agg(car)::text FROM parsed_cars AS car")
    with connect(clone_database("template1")) as conn:
        migrate_first(conn, RELEASED_MIGRATIONS, tmp_path / "released")
        names = [each.name for each in conn.execute("TABLE parsed_cars").description]
        columns = ", ".join(f'"{name}"' for name in names if name != "search_words")
        conn.execute(
            f"INSERT INTO parsed_cars ({columns})"
            f" SELECT {columns} FROM json_populate_recordset(NULL::parsed_cars, %s)",
            [rows],
        )
        conn.execute("UPDATE parsed_cars SET price_valid_until = NULL WHERE landed_price_rub IS NULL")
        before = conn.execute(untouched).fetchall()

        migrate_database(conn)

        assert conn.execute(facts).fetchall() == db.execute(facts).fetchall()
        assert conn.execute(untouched).fetchall() == before
