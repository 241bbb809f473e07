"""What the last release without dictionaries stored opens whole after the upgrade."""

import shutil

import zstandard

from infra.database import MIGRATIONS, migrate_database
from resources.compression import dictionary_id
from resources.database import connect
from resources.migrations import migrate
from tazzz_assets.cards.builder import build_card
from tazzz_assets.cards.inspection import inspect_car
from tazzz_assets.cards.versions import BUILDER_VERSION
from tazzz_assets.listings.payloads import MIN_SAMPLES
from tazzz_assets.listings.storage import decode_car
from tests.fixtures.cars import page, value
from tests.fixtures.payloads import record, stored_frames, stored_records

RELEASED_MIGRATIONS = 27
CAR_IDS = range(1, MIN_SAMPLES + 1)
# As long as saving allows, in four-byte characters that do not compress: an index holds two.
LONGEST_NAME = "".join(chr(0x20000 + place * 7919 % 40_000) for place in range(200))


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
    url, released = clone_database("template1"), tmp_path / "released"
    monkeypatch.setenv("TAZZZ_DATABASE_URL", url)
    released.mkdir()
    for path in sorted(MIGRATIONS.glob("*.sql"))[:RELEASED_MIGRATIONS]:
        shutil.copy(path, released)
    records = [record(car_id) for car_id in CAR_IDS]
    with connect(url) as conn:
        migrate(conn, released)
        store_as_released(conn)
        assert migrate_database(conn)

        shown = inspect_car(conn, 2, with_raw=True)
        assert (shown["card"]["make"], shown["is_card_current"]) == ("Kia", True)
        assert stored_records(conn) == records
        assert [card["id"] for card in page(conn, make=LONGEST_NAME)["items"]] == [1]

        assert tazzz("db", "compact", "--yes", "--json").json["cards"] == 1
        assert all(map(dictionary_id, stored_frames(conn)))
        assert (inspect_car(conn, 2, with_raw=True), stored_records(conn)) == (shown, records)
