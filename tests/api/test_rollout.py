import pytest

from resources.compression import compress
from resources.errors import UsageError
from resources.settings import load_settings
from resources.settings.rollout import Surface
from tests.fixtures.api import serving
from tests.fixtures.cars import listing, save, save_many, value
from tests.fixtures.processes import eventually

TAMPER_FEEDS = "UPDATE card_projections SET card_feed = replace(card_feed::text, '52000', '1')::json"


@pytest.fixture
def quick_flushes(monkeypatch):
    monkeypatch.setattr("tazzz_assets.cards.read.read_statistics.FLUSH_SECONDS", 0.02)


def reads(conn):
    rows = conn.execute(
        "SELECT surface, sum(served), sum(fallbacks), sum(compared), sum(mismatched), sum(uncompared)"
        " FROM card_reads GROUP BY surface"
    )
    return {surface: tuple(counts) for surface, *counts in rows}


def test_a_surface_overrides_the_overall_flag_and_a_wrong_value_is_named(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert {load_settings().projection_mode(surface) for surface in Surface} == {"on"}
    (tmp_path / ".env").write_text(
        "CARD_PROJECTION=Shadow\nCARD_PROJECTION_FULL=off\nCARD_PROJECTION_LIST=\n"
    )
    assert [load_settings().projection_mode(surface) for surface in Surface] == [*["shadow"] * 3, "off"]
    for name in ("CARD_PROJECTION", "CARD_PROJECTION_SNAPSHOTS"):
        with monkeypatch.context() as patch:
            patch.setenv(name, "true")
            with pytest.raises(UsageError, match=f"^{name}: Input should be 'off', 'shadow' or 'on'$"):
                load_settings()


def test_off_serves_the_same_bytes_while_the_cards_are_locked_or_gone(db, database_url, api):
    save_many(db, 3)
    paths = ("/cars?limit=2", "/cars/1", "/ready")
    stored = [api.get(path).content for path in paths]
    with serving(database_url, card_projection="off") as off:
        with db.transaction():
            db.execute("LOCK card_projections")
            assert [off.get(path).content for path in paths] == stored
        db.execute("ALTER TABLE card_projections RENAME TO gone")
        assert [off.get(path).content for path in paths] == stored


def test_each_surface_is_counted_in_its_own_mode_by_shutdown(db, database_url):
    save_many(db, 4)
    db.execute(f"{TAMPER_FEEDS} WHERE car_id = 1")
    db.execute("DELETE FROM card_projections WHERE car_id = 2")
    with serving(database_url, card_projection_list="shadow") as api:
        assert {card["mileage_km"] for card in api.get("/cars?limit=3").json()["items"]} == {52_000}
        assert [api.get(f"/cars/{car_id}").status_code for car_id in (1, 2, 9)] == [200, 200, 404]
    assert reads(db) == {"list": (3, 1, 2, 1, 1), "full": (2, 1, 0, 0, 0)}
    differences = db.execute("SELECT surface, field, mismatched, sample_car_ids FROM card_differences")
    assert differences.fetchall() == [("list", "mileage_km", 1, [1])]


@pytest.mark.parametrize("mode", ["on", "shadow"])
def test_a_damaged_full_card_is_a_fallback(db, database_url, mode):
    save(db, listing())
    damaged = [b"", b"junk", *map(compress, (b"", b"{}", b"[1]", b'{"a":}', b'{"a":"\xff"}'))]
    with serving(database_url, card_projection=mode) as api:
        whole = api.get("/cars/1").content
        for frame in damaged:
            db.execute("UPDATE card_projections SET card_full = %s", [frame])
            assert api.get("/cars/1").content == whole
    assert reads(db)["full"][:4] == (len(damaged) + 1, len(damaged), int(mode == "shadow"), 0)


def test_a_failed_flush_fails_no_request_and_loses_no_count(db, database_url, quick_flushes, capsys):
    save_many(db, 2)
    with serving(database_url, api_connections=2) as api:
        with db.transaction():
            db.execute("LOCK card_reads")
            assert api.get("/cars").status_code == 200
            eventually(lambda: "lock timeout" in capsys.readouterr().err, timeout_seconds=20)
            assert api.get("/cars").status_code == 200
        eventually(lambda: reads(db) == {"list": (4, 0, 0, 0, 0)}, timeout_seconds=20)
    assert reads(db) == {"list": (4, 0, 0, 0, 0)}


def test_an_idle_api_writes_nothing_and_a_flush_deletes_old_rows(db, database_url, quick_flushes):
    db.execute(
        "INSERT INTO card_reads (minute, surface, served)"
        " SELECT now() - days * interval '1 day', 'full', days FROM unnest('{29, 31}'::int[]) AS days;"
        "INSERT INTO card_differences SELECT minute, surface, 'year', 1, '{1}' FROM card_reads"
    )
    with serving(database_url) as api:
        assert api.get("/cars").json()["items"] == []
    assert reads(db) == {"full": (29 + 31, 0, 0, 0, 0)}
    save(db, listing())
    with serving(database_url) as api:
        api.get("/cars")
    assert reads(db) == {"full": (29, 0, 0, 0, 0), "list": (1, 0, 0, 0, 0)}
    assert value(db, "SELECT count(*) FROM card_differences") == 1
