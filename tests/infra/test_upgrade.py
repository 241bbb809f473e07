"""What the last release stored opens whole after the upgrade."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest
import zstandard

from infra.database import MIGRATIONS, migrate_database
from infra.demo.generator.population import generate_cars
from resources.compression import dictionary_id
from resources.db.connections import connect
from resources.db.migrations import migrate
from resources.embedded.server import EmbeddedPostgres
from tazzz_assets.cards.build.builder import BUILDER_VERSION, build_card
from tazzz_assets.cards.verify.health import inspect_car
from tazzz_assets.listings.payloads import MIN_SAMPLES
from tazzz_assets.listings.storage import decode_car
from tests.fixtures.cars import page, record, stored_frames, stored_records, value
from tests.fixtures.database import fastest_folder
from tests.fixtures.release import CHECKOUT, Installation, extract_release
from tests.fixtures.sheets import cell, dongchedi_reply
from tests.fixtures.visitors import VESTA

MIGRATIONS_BEFORE_DICTIONARIES, RELEASED_MIGRATIONS = 27, 30
RELEASED_BUILDER_VERSION = 2
CAR_IDS = range(1, MIN_SAMPLES + 1)
# As long as saving allows, in four-byte characters that do not compress: an index holds two.
LONGEST_NAME = "".join(chr(0x20000 + place * 7919 % 40_000) for place in range(200))
# These are enough for the release to train its dictionaries of source records and of sheets.
GENERATED_CARS, SHEET_IDS = 400, range(1, 61)
CARS = GENERATED_CARS + 2  # One more is imported, and one is a visitor's listing.
TABLE = "Марка;Модель;Год;Цена\nТойота;Camry;2020;2 500 000 руб.\n"
SHEET_TEXTS = """
SELECT config_car_id, config_json, properties_json, config_json_ru, properties_json_ru
FROM car_configurations ORDER BY config_car_id
"""
PATHS = [
    "/cars?limit=100",
    "/cars?make=Kia&sort=price_asc",
    "/me/favorites",
    "/me/history",
    "/me/alerts",
    "/me/listings",
    "/dev/cars?ids=1,2,3",
    *(f"/configurations/{sheet_id}" for sheet_id in SHEET_IDS),
]


def read_site(api, headers):
    """Returns the replies to a visitor and a developer, and every full card."""
    replies = {path: api.get(path, headers=headers).raise_for_status().json() for path in PATHS}
    # Without the token, since a visitor's reading would change their history.
    paths = (f"/cars/{car_id}" for car_id in range(1, CARS + 1))
    return replies | {path: api.get(path).raise_for_status().json() for path in paths}


def released_part(reply, released):
    """Returns a reply without the fields that the release's lacks, and with only a cursor's presence."""
    if isinstance(reply, dict) and isinstance(released, dict):
        return {
            name: bool(each) if name == "next_cursor" else released_part(each, released[name])
            for name, each in reply.items()
            # A car with no landed price has gained the day on which its customs age changes.
            if name in released and (name != "valid_until" or released[name])
        }
    if isinstance(reply, list) and isinstance(released, list) and len(reply) == len(released):
        return list(map(released_part, reply, released))
    return reply


def query(home, statement):
    with connect(EmbeddedPostgres(home).url) as conn:
        return conn.execute(statement).fetchall()


def fill_home(release, folder):
    """Has the release store cars, sheets and a visitor's data, and back them up. Returns what it showed."""
    (folder / "cars.csv").write_text(TABLE)
    (folder / "sheets").mkdir()
    for sheet_id in SHEET_IDS:
        reply = dongchedi_reply(sheet_id, period=cell(f"{sheet_id}年或10万公里"))
        (folder / "sheets" / f"{sheet_id}.json").write_text(json.dumps(reply))
    release.run("generate", GENERATED_CARS, "--seed", 1)
    release.run("import", "cars.csv")
    release.run("configs", "import", "sheets", "--legacy")
    sheet_texts = query(folder / "old", SHEET_TEXTS)
    release.run("configs", "diet", "--yes")

    token, key = release.run("token", "anna")["token"], release.run("keys", "create", "partner")["key"]
    headers = {"Authorization": f"Bearer {token}", "X-API-Key": key}
    with release.api() as api:

        def call(method, path, body=None):
            return api.request(method, path, json=body, headers=headers).raise_for_status()

        call("PUT", "/me/favorites/2")
        call("GET", "/cars/3")
        call("POST", "/me/alerts", {"make": "Kia", "price_rub_max": 2_000_000})
        listing_id = call("POST", "/me/listings", VESTA).json()["id"]
        call("POST", f"/me/listings/{listing_id}/submit")
        release.run("listings", "pending")
        release.run("listings", "approve", listing_id)
        release.run("cards", "rebuild")
        replies = read_site(api, headers)
    raw = release.run("cars", "show", 1, "--raw")
    release.run("db", "backup", "released.dump")
    return SimpleNamespace(folder=folder, headers=headers, replies=replies, sheet_texts=sheet_texts, raw=raw)


@pytest.fixture
def released():
    with TemporaryDirectory(prefix="tazzz-upgrade-", dir=fastest_folder()) as name:
        folder = Path(name)
        folder.chmod(0o755)  # Under root, Postgres runs as another user.
        try:
            release = Installation(extract_release(folder / "release"), folder / "old")
            shown = fill_home(release, folder)
            assert query(folder / "old", "SELECT count(*) FROM tazzz_migrations") == [(RELEASED_MIGRATIONS,)]
            for table in ("configuration_archive", "car_configurations WHERE config_json IS NULL"):
                assert query(folder / "old", f"SELECT count(*) FROM {table}") == [(len(SHEET_IDS),)]
            for name in ("favorites", "history", "alerts", "listings"):
                assert len(shown.replies[f"/me/{name}"]["items"]) == 1
            release.run("db", "stop")
            yield shown
        finally:
            for home in ("old", "new"):
                EmbeddedPostgres(folder / home).stop()


def check_home(home, released):
    today = Installation(CHECKOUT, home)
    status = today.run("status")
    assert (status["cars"], status["cards"]) == (CARS, CARS)
    with today.api() as api:
        for path, reply in read_site(api, released.headers).items():
            before = released.replies[path]
            assert released_part(reply, before) == released_part(before, before), path
    raw = today.run("cars", "show", 1, "--raw")
    assert (raw["raw"], raw["site_url"]) == (released.raw["raw"], released.raw["site_url"])
    if BUILDER_VERSION != RELEASED_BUILDER_VERSION:  # A new builder outdates every card.
        today.run("db", "migrate")
        today.run("cards", "rebuild")
        status = today.run("status")
    # A card that the upgrade outdated waits in the outbox; no other differs from a fresh build.
    verified = today.run("cards", "verify")
    assert (verified["mismatched"], verified["missing"]) == (status["stale_cards"], 0)
    assert verified["queued"] == status["stale_cards"] < CARS / 2
    today.run("configs", "restore", "--yes")
    assert query(home, SHEET_TEXTS) == released.sheet_texts


@pytest.mark.slow
def test_a_home_that_the_release_made_opens_whole_and_its_backup_restores(released):
    check_home(released.folder / "old", released)

    # The release's backup holds no secrets, so the restore asks for the old home's.
    shutil.copytree(released.folder / "old/secrets", released.folder / "new/secrets")
    Installation(CHECKOUT, released.folder / "new").run("db", "restore", "released.dump", "--yes")
    check_home(released.folder / "new", released)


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


@pytest.mark.slow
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


@pytest.mark.slow
def test_released_cars_gain_the_facts_of_the_new_filters_as_a_save_gives_them_and_keep_their_cards(
    db, clone_database, tmp_path
):
    facts = (
        "SELECT id, has_photos, has_accidents, customs_age, has_low_recycling_fee, price_valid_until"
        " FROM parsed_cars ORDER BY id"
    )
    # A full card shows price_valid_until, so only the cars that gain one may take a new rev.
    untouched = """
        SELECT sum(rev), (SELECT count(*) FROM unnumbered_changes) FROM parsed_cars WHERE id <> ALL(%s)
    """
    redated = "FROM parsed_cars WHERE landed_price_rub IS NULL AND price_valid_until IS NOT NULL"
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
        dated = [value(db, f"SELECT array_agg(id) {redated}")]
        before = conn.execute(untouched, dated).fetchall()

        migrate_database(conn)

        assert conn.execute(facts).fetchall() == db.execute(facts).fetchall()
        assert conn.execute(untouched, dated).fetchall() == before
