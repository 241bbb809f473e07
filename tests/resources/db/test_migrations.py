import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from infra.database import MIGRATIONS
from resources.db import migrations
from resources.db.connections import connect
from resources.db.migrations import migrate
from resources.errors import OperatorError
from tazzz_assets.listings import codes
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.packing import PACKED_COLUMNS
from tests.fixtures.cars import value
from tests.fixtures.processes import eventually


@pytest.fixture
def empty_url(clone_database):
    return clone_database("template1")


def test_names_are_numbered_without_gaps():
    numbers = [
        int(re.fullmatch(r"(\d{4})_[a-z_]+\.sql", path.name)[1]) for path in sorted(MIGRATIONS.iterdir())
    ]
    assert numbers == list(range(1, len(numbers) + 1))


def test_racing_processes_apply_each_migration_once(empty_url):
    def apply(_):
        with connect(empty_url) as conn:
            return migrate(conn, MIGRATIONS)

    with ThreadPoolExecutor(4) as pool:
        applied = [name for names in pool.map(apply, range(4)) for name in names]
    assert sorted(applied) == sorted(path.stem for path in MIGRATIONS.iterdir())


def test_a_failed_migration_changes_nothing(empty_url, tmp_path):
    (tmp_path / "0001_bad.sql").write_text("CREATE TABLE half (); SELECT 1 / 0")
    with connect(empty_url) as conn:
        with pytest.raises(OperatorError, match=r"0001_bad failed.*division by zero"):
            migrate(conn, tmp_path)
        assert value(conn, "SELECT to_regclass('half')") is None


def test_a_migration_waits_long_enough_for_autovacuum_to_give_way(empty_url, tmp_path):
    (tmp_path / "0001_waits.sql").write_text(
        "CREATE TABLE waits AS SELECT current_setting('lock_timeout')::interval"
        " > current_setting('deadlock_timeout')::interval AS is_long_enough"
    )
    with connect(empty_url) as conn:
        migrate(conn, tmp_path)
        assert conn.execute("SELECT is_long_enough FROM waits").fetchall() == [(True,)]


def test_a_migration_gives_way_to_a_long_transaction(empty_url, tmp_path, monkeypatch):
    monkeypatch.setattr(migrations, "RETRY_PAUSE_SECONDS", 0)
    (tmp_path / "0001_table.sql").write_text("CREATE TABLE busy ()")
    with connect(empty_url) as conn, connect(empty_url) as reader:
        migrate(conn, tmp_path)
        conn.execute("SET statement_timeout = '20s'")
        (tmp_path / "0002_column.sql").write_text("ALTER TABLE busy ADD extra integer")
        with reader.transaction():
            reader.execute("SELECT FROM busy")
            with pytest.raises(OperatorError, match="blocked by a long transaction"):
                migrate(conn, tmp_path, attempts=2)
        assert migrate(conn, tmp_path) == ["0002_column"]


def test_a_migration_gives_way_to_a_writer_that_read_first(empty_url, tmp_path, monkeypatch):
    """The new index holds the writer up, and the writer's reading holds up the drop of the old one."""
    monkeypatch.setattr(migrations, "RETRY_PAUSE_SECONDS", 0)
    monkeypatch.setattr(migrations, "TABLE_LOCK_TIMEOUT_MS", 60_000)
    (tmp_path / "0001_table.sql").write_text("CREATE TABLE busy (n integer); CREATE INDEX old ON busy (n)")
    locks = "SELECT count(*) FROM pg_locks WHERE relation = 'busy'::regclass AND mode = %s"
    with (
        ThreadPoolExecutor() as threads,
        connect(empty_url) as conn,
        connect(empty_url) as writer,
        connect(empty_url) as gate,
    ):
        migrate(conn, tmp_path)
        (tmp_path / "0002_index.sql").write_text(
            "CREATE INDEX new ON busy (n); SELECT pg_advisory_xact_lock(1); DROP INDEX old"
        )
        gate.execute("SELECT pg_advisory_lock(1)")
        with writer.transaction():
            writer.execute("SELECT FROM busy")
            applied = threads.submit(migrate, conn, tmp_path)
            eventually(lambda: value(gate, locks, "ShareLock"))
            written = threads.submit(writer.execute, "INSERT INTO busy VALUES (1)")
            eventually(lambda: value(gate, locks, "RowExclusiveLock"))
            gate.execute("SELECT pg_advisory_unlock(1)")
            written.result()
        assert applied.result() == ["0002_index"]


def test_a_database_of_a_newer_release_is_refused(db):
    db.execute("INSERT INTO tazzz_migrations VALUES ('9999_future')")
    with pytest.raises(OperatorError, match="newer tazzz"):
        migrate(db, MIGRATIONS)


def test_the_table_has_the_columns_of_the_model(db):
    shown = db.execute("SELECT * FROM parsed_cars JOIN car_texts USING (id)").description
    columns = {column.name for column in shown}
    assert columns - set(Car.__struct_fields__) == {
        *(f"{fact}_seen_at" for fact in ("last", "price", "mileage", "status", "facts")),
        "saved_at",
        "search_words",
        "stated_prices",
        "has_photos",
        "has_accidents",
        "is_unsound",
        "option_bits",
        *(f"{form}_{name}" for name in PACKED_COLUMNS for form in ("plain", "packed")),
    }
    assert columns >= set(Car.__struct_fields__)


@pytest.mark.parametrize(
    ("column", "enum"),
    [
        ("status", codes.Status),
        ("price_kind", codes.PriceKind),
        ("year_basis", codes.YearBasis),
        ("fuel", codes.Fuel),
        ("hybrid_kind", codes.HybridKind),
        ("gearbox", codes.Gearbox),
        ("drive", codes.Drive),
        ("body_class", codes.BodyClass),
        ("steering_side", codes.SteeringSide),
        ("seller_kind", codes.SellerKind),
        ("customs_age", codes.CustomsAge),
    ],
)
def test_the_table_admits_exactly_the_codes_of_the_model(db, column, enum):
    name = f"parsed_cars_{column}_check"
    definition = value(db, "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = %s", name)
    assert set(re.findall(r"'(\w+)'", definition)) == set(enum)
