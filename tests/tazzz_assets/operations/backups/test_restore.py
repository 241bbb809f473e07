import json
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest

from infra.dagster.instance import create_schema
from infra.database import MIGRATIONS, prepare_database
from resources.db.connections import connect
from resources.db.migrations import migrate
from resources.embedded.server import EmbeddedPostgres
from resources.settings import Settings
from tazzz_assets.audience.changes.keys import create_key
from tazzz_assets.listings.payloads import MIN_SAMPLES, Payload, pack_payloads
from tazzz_assets.operations.backups import restore as restoring
from tazzz_assets.operations.backups.backup import back_up, server_tools
from tazzz_assets.operations.backups.dumps import checksum_file, write_dump
from tests.fixtures.api import serving
from tests.fixtures.cars import mirror, record, save_many
from tests.fixtures.database import url_of
from tests.fixtures.dumps import everything_in
from tests.fixtures.moves import light_clusters
from tests.fixtures.servers import jpeg
from tests.fixtures.sheets import new_sheet, served, store

LEFT_BY_IDLE_WORK = """
INSERT INTO recheck_scans VALUES ('drom'); INSERT INTO recheck_line VALUES ('drom', 1, 1);
INSERT INTO news_crawls DEFAULT VALUES; INSERT INTO proxy_health VALUES ('127.0.0.1:1');
INSERT INTO configuration_sizes VALUES ('before', now(), 0, 0, 0)
"""


class Original(NamedTuple):
    url: str
    dump: Path
    developer_key: str
    everything: dict


def settings_of(url, home):
    return Settings(_env_file=None, database_url=url, home=home, min_free_disk_mb=0)


@pytest.fixture(scope="module")
def original(clone_database, tmp_path_factory):
    url, folder = clone_database(), tmp_path_factory.mktemp("original")
    with connect(prepare_database(settings_of(url, folder))) as conn:
        pack_payloads(conn, [Payload("encar", "detail", record(each)) for each in range(MIN_SAMPLES)])
        save_many(conn, 12)
        store(conn, *(new_sheet(number) for number in range(1, 4)))
        create_schema(conn)
        conn.execute("CREATE TABLE tazzz_dagster.runs AS SELECT 'a run' AS run_id")
        key = create_key(conn, "partner")
        back_up(conn, settings_of(url, folder), folder / "site.dump", print)
        return Original(url, folder / "site.dump", key, everything_in(conn))


@pytest.fixture
def empty_url(postgres_url, clone_database, monkeypatch, tazzz):
    url = clone_database("template0")
    monkeypatch.setenv("TAZZZ_DATABASE_URL", url)
    return url


def cards(url):
    with serving(url) as client:
        return [client.get(path).raise_for_status().content for path in ("/cars", "/cars/1", "/cars/12")]


def test_a_restore_gives_back_every_table_card_and_sheet(tazzz, db, database_url, original):
    """The target is a database that a command has migrated, and that is still empty."""
    url, dump, _, everything = original
    analyst_url = tazzz("db", "url", "--read-only").out.strip()
    db.execute(LEFT_BY_IDLE_WORK)
    assert tazzz("db", "restore", dump).status == 2, "it asks first"
    assert tazzz("db", "restore", dump, "--yes", "--json").json["cars"] == 12
    assert everything_in(db) == everything
    with connect(url) as source:
        assert served(db, 1, 2, 3) == served(source, 1, 2, 3)
    assert db.execute("SELECT FROM car_configurations WHERE config_json IS NULL").rowcount == 3
    assert cards(database_url) == cards(url)
    assert db.execute("SELECT FROM pg_stats WHERE tablename = 'parsed_cars'").rowcount
    with connect(analyst_url) as analyst:
        assert analyst.execute("SELECT FROM parsed_cars").rowcount == 12
        assert analyst.execute("SELECT has_table_privilege('developer_keys', 'SELECT')").fetchone() == (
            False,
        )
    db.execute("UPDATE parsed_cars SET mileage_km = 1 WHERE id = 1")
    assert db.execute("SELECT FROM card_rebuild_outbox WHERE car_id = 1").rowcount == 1

    before = everything_in(db)
    again = tazzz("db", "restore", dump, "--yes")
    assert (again.status, everything_in(db)) == (1, before)
    assert "not empty" in again.err


def flip(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def test_a_damaged_dump_is_refused_before_there_is_a_home(tazzz, original, tmp_path, monkeypatch):
    monkeypatch.delenv("TAZZZ_DATABASE_URL")
    dump, whole = tmp_path / "site.dump", original.dump.read_bytes()

    def assert_refused(content):
        dump.write_bytes(content)
        outcome = tazzz("db", "restore", dump, "--yes")
        assert (outcome.status, (tmp_path / "home").exists()) == (1, False)
        assert "damaged" in outcome.err

    assert_refused(whole[:-1])
    assert_refused(whole[:20])
    assert_refused(flip(whole, whole.rindex(b"\x78\x01") + 3))
    assert_refused(b"-- PostgreSQL database dump")
    assert_refused(b"")
    shutil.copy(checksum_file(original.dump), tmp_path)
    assert_refused(flip(whole, whole.index(b"CREATE TABLE") + 30))


def test_a_newer_releases_dump_is_refused(tazzz, db, tmp_path, monkeypatch, database_url):
    db.execute("INSERT INTO tazzz_migrations VALUES ('9999_future')")
    write_dump(server_tools(db, settings_of(database_url, tmp_path)), tmp_path / "new.dump", print)
    monkeypatch.delenv("TAZZZ_DATABASE_URL")
    assert "newer tazzz (9999_future)" in tazzz("db", "restore", "new.dump", "--yes").err
    assert not (tmp_path / "home").exists()


def test_an_older_releases_dump_from_another_schema_is_restored_and_migrated(
    tazzz, empty_url, clone_database, tmp_path
):
    old_url, released = clone_database("template0"), tmp_path / "released"
    released.mkdir()
    for path in sorted(MIGRATIONS.glob("*.sql"))[:16]:
        shutil.copy(path, released)
    with connect(old_url) as conn:
        conn.execute('CREATE SCHEMA "our cars"; SET search_path = "our cars"')
        migrate(conn, released)
        conn.execute("INSERT INTO parsed_cars (platform, source_id, make) VALUES ('drom', '1', 'Kia')")
        conn.execute("INSERT INTO parsed_cars (platform, source_id, status) VALUES ('drom', '2', 'sold')")
        write_dump(server_tools(conn, settings_of(old_url, tmp_path)), tmp_path / "old.dump", print)
    outcome = tazzz("db", "restore", "old.dump", "--yes", "--json")
    assert "NO old.dump.home.zip" in outcome.err
    result = outcome.json
    assert result["applied_migrations"] == [path.stem for path in sorted(MIGRATIONS.glob("*.sql"))[16:]]
    assert tazzz("cards", "rebuild").status == 0
    assert "Kia" in tazzz("cars", "show", "1").out
    assert tazzz("prune", "cars", "--older-than", 0, "--yes", "--json").json["gone_cars"] == 1


def test_an_interrupted_restore_shuts_others_out_and_goes_on(tazzz, postgres_url, original, monkeypatch):
    """The user owns the database and nothing else."""
    url, dump, _, everything = original
    with connect(postgres_url) as conn:
        conn.execute("CREATE ROLE plain_restorer LOGIN PASSWORD 'p@ss word'")
        conn.execute("CREATE DATABASE plainly_owned OWNER plain_restorer")
    plain_url = f"postgresql://plain_restorer:p%40ss%20word@{url_of(url, 'plainly_owned').partition('@')[2]}"
    monkeypatch.setenv("TAZZZ_DATABASE_URL", plain_url)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    for victim in (
        "tazzz_assets.operations.backups.restore.tempfile.NamedTemporaryFile",
        f"{restoring.__name__}.migrate",
    ):
        with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, SystemExit)):  # noqa: PT012
            patch.setattr(victim, lambda *arguments, **options: interrupt())
            tazzz("db", "restore", dump, "--yes")
        assert "restore into this database has not finished" in tazzz("db", "migrate").err
    assert tazzz("db", "restore", dump, "--yes").status == 0
    with connect(plain_url) as restored:
        assert everything_in(restored) == everything


def test_a_database_with_anothers_table_or_in_use_is_refused(tazzz, db, database_url, original):
    with connect(f"{database_url}?application_name=tazzz-api"):
        assert "tazzz-api is connected" in tazzz("db", "restore", original.dump, "--yes").err
    db.execute("CREATE TABLE neighbours (id integer)")
    assert "it holds neighbours" in tazzz("db", "restore", original.dump, "--yes").err


def test_the_way_to_a_new_server(tazzz, original, tmp_path, monkeypatch):
    """Follows the manual's steps. Both homes come from one dump, so their OIDs are the same."""
    _, dump, key, _ = original
    monkeypatch.delenv("TAZZZ_DATABASE_URL")
    monkeypatch.setenv("TAZZZ_BACKUP_FOLDER", str(tmp_path / "dumps"))
    monkeypatch.setenv("TAZZZ_BACKUP_KEEP", "1")
    old, new = tmp_path / "old", tmp_path / "new"

    def at(home, *arguments):
        monkeypatch.setenv("TAZZZ_HOME", str(home))
        outcome = tazzz(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome.out.strip()

    with light_clusters(), ExitStack() as cleanup:
        for home in (old, new):
            cleanup.callback(EmbeddedPostgres(home).stop)
        at(old, "db", "restore", dump, "--yes")
        visitor = {"Authorization": f"Bearer {at(old, 'token', 'anna')}"}
        analyst = at(old, "db", "url", "--read-only").partition("@")[0]
        with connect(EmbeddedPostgres(old).url) as conn:
            photo, damaged = mirror(conn, old, 1, "a"), mirror(conn, old, 2, "b")
        own_files = {"secrets/more/key": b"\x00\xff", "news-rules.toml": "# правила".encode("cp1251")}
        for home, files in ((old, own_files), (new, {"secrets/jwt_key": b"made by an earlier command"})):
            for name, content in files.items():
                (home / name).parent.mkdir(exist_ok=True, parents=True)
                (home / name).write_bytes(content)
        with serving(EmbeddedPostgres(old).url, home=old, jwt_key=None) as client:
            client.put("/me/favorites/3", headers=visitor).raise_for_status()
            cursor = client.get("/dev/changes", headers={"X-API-Key": key}).json()["next_cursor"]
        last = json.loads(at(old, "db", "backup", "--json"))["path"]

        next((tmp_path / "dumps").rglob(damaged.name)).write_bytes(jpeg("rotten"))
        restored = json.loads(at(new, "db", "restore", last, "--yes", "--json"))
        assert (restored["photos"], restored["missing_photos"]) == (1, 1)
        assert {name: (new / name).read_bytes() for name in own_files} == own_files
        assert (new / "secrets/jwt_key.before-restore").read_text() == "made by an earlier command"
        for name in (*restored["home_files"], "secrets/more", "photos"):
            assert not (new / name).stat().st_mode & 0o077, name
        at(new, "db", "backup")
        assert Path(last).exists(), "in a shared folder, retention spares the other server's dumps"
        at(new, "cards", "verify")
        url = EmbeddedPostgres(new).url
        with connect(f"{analyst}@{url.partition('@')[2]}") as conn:
            assert conn.execute("SELECT FROM parsed_cars").rowcount == 12
        assert cards(url) == cards(EmbeddedPostgres(old).url)
        with serving(url, home=new, jwt_key=None) as client:
            assert [card["id"] for card in client.get("/me/favorites", headers=visitor).json()["items"]] == [
                3
            ]
            assert client.get(f"/photos/{photo.name}").content == jpeg("a")
            assert client.get(f"/photos/{damaged.name}").headers["location"] == "http://127.0.0.1/b"
            reply = client.get("/dev/changes", params={"cursor": cursor}, headers={"X-API-Key": key})
            assert reply.status_code == 410, "feed.sql's log_state must include restore_mark()"
