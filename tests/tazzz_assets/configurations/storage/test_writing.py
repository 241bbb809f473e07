import asyncio
import json

import psycopg
import pytest

from resources.db.pool import ReadPool
from tazzz_assets.configurations.diet.restore import restore_sheets
from tazzz_assets.configurations.diet.slim import slim_sheets
from tazzz_assets.configurations.storage import archive
from tazzz_assets.configurations.storage.forms import NewSheet, SheetKey
from tazzz_assets.configurations.storage.keys import Whitelist
from tazzz_assets.configurations.storage.rows import SheetRead, load_sheets
from tests.fixtures.cars import value
from tests.fixtures.sheets import loaded, new_sheet, served, store, store_legacy, text_rows, work_on

ENTRIES = "SELECT count(*) FROM configuration_archive"


def test_either_form_serves_the_same_and_gives_back_the_same_bytes(db):
    sheets = store_legacy(db, 1)
    assert text_rows(db) == sheets
    before = served(db, 1)
    assert "Небывалое".encode() in before[0]
    assert store(db, *sheets).updated == [SheetKey(1)]
    assert text_rows(db) == [NewSheet(1, None)]
    assert served(db, 1) == before
    assert "wiki_info" not in loaded(db).values.properties[0]
    restore_sheets(work_on(db))
    assert text_rows(db) == sheets


@pytest.mark.parametrize("legacy", [False, True])
def test_storing_again_changes_nothing_and_a_newer_sheet_replaces_the_old(db, legacy):
    assert store(db, new_sheet(1), legacy=legacy).created == [SheetKey(1)]
    rev = loaded(db).rev
    assert store(db, new_sheet(1), legacy=legacy).unchanged == [SheetKey(1)]
    assert loaded(db).rev == rev
    assert store(db, new_sheet(1, car_year="2030"), legacy=legacy).updated == [SheetKey(1)]
    assert loaded(db).values.config["car_year"] == "2030"
    assert value(db, ENTRIES) == (0 if legacy else 1)


@pytest.mark.parametrize("was_legacy", [False, True])
@pytest.mark.parametrize("legacy", [False, True])
def test_the_russian_copies_outlive_a_download_of_the_same_sheet_but_not_of_another(db, was_legacy, legacy):
    old = new_sheet(1)
    store(db, old, legacy=was_legacy)
    again = NewSheet(1, *new_sheet(1, noise_bytes=21)[1:3])
    store(db, again, legacy=legacy)
    restore_sheets(work_on(db))
    assert text_rows(db) == [NewSheet(*again[:3], *old[3:])]
    store(db, NewSheet(1, *new_sheet(1, car_year="2030")[1:3]), legacy=legacy)
    assert loaded(db).values.properties_ru is None


@pytest.mark.parametrize(
    "damage", ["configuration_archive SET texts_zstd = 'x'", "car_configurations SET slim_zstd = 'x'"]
)
def test_storing_a_sheet_again_mends_its_damaged_form(db, damage):
    store(db, sheet := new_sheet(1))
    db.execute(f"UPDATE {damage}")
    assert store(db, sheet).updated == [SheetKey(1)]
    assert served(db, 1)
    restore_sheets(work_on(db))
    assert text_rows(db) == [sheet]


def test_the_two_sites_may_use_one_id(db):
    autohome = NewSheet(1, '{"specid": 1, "paramtypeitems": []}', "[]", source="autohome")
    store(db, new_sheet(1), autohome)
    sheets = load_sheets(db, [SheetKey(1), autohome.key, SheetKey(2)])
    assert {key.source: "info" in sheet.values.config for key, sheet in sheets.items()} == {
        "dongchedi": True,
        "autohome": False,
    }


def test_what_cannot_be_slimmed_is_stored_as_text_and_what_postgres_cannot_hold_is_refused(db):
    bad = [NewSheet(1, '{"info": {'), NewSheet(2, "[1]"), NewSheet(3, "[" * 100_000)]
    stored = store(db, *bad, NewSheet(4, "\0"), NewSheet(5, "\ud800"), new_sheet(6))
    assert [key.config_car_id for key in (*stored.left_as_text, *stored.refused)] == [1, 2, 3, 4, 5]
    assert text_rows(db) == [*bad, NewSheet(6, None)]
    assert list(loaded(db, 1).malformed) == ["config_json"]


@pytest.mark.parametrize("legacy", [False, True])
def test_a_key_never_seen_before_is_reported_once(db, legacy):
    assert store(db, new_sheet(1), legacy=legacy).new_keys == []
    assert store(db, new_sheet(2, **{"rat\0ing": 5}), legacy=legacy).new_keys == ["config.rating"]
    assert store(db, new_sheet(3, rating=5), legacy=legacy).new_keys == []


def test_text_written_by_sql_over_a_slim_row_wins_and_is_never_lost(db):
    store(db, old := new_sheet(1))
    newer = new_sheet(1, car_year="2030").config_json
    db.execute("UPDATE car_configurations SET config_json = %s", [newer])
    before = served(db, 1)
    assert json.loads(before[0])["model_year"] == 2030
    assert slim_sheets(work_on(db)).slimmed == 1
    assert served(db, 1) == before
    restore_sheets(work_on(db))
    assert text_rows(db) == [old._replace(config_json=newer)]
    assert value(db, ENTRIES) == 0


def test_the_apis_pool_gets_a_sheet_in_one_statement_and_its_dictionary_only_once(db, database_url):
    store_legacy(db, 12)
    slim_sheets(work_on(db))
    expected = loaded(db)
    archive._cache.clear()

    async def read_twice():
        pool = ReadPool(database_url, 2)
        await pool.open()
        for has_dictionary in (True, False):
            read = SheetRead.of_keys([SheetKey(1)])
            archive._cache.clear()  # As another request may do while this one waits.
            rows = await pool.fetch(*read.statement(), prepare=True)
            assert (rows[0][5] is not None, read.finish(rows)) == (has_dictionary, [expected])
        await pool.close()

    asyncio.run(read_twice())


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE configuration_dictionaries SET sampled_rows = 0",
        "DELETE FROM configuration_dictionaries WHERE purpose = 'slim'",
        "DELETE FROM configuration_dictionaries WHERE purpose = 'archive'",
        "TRUNCATE configuration_dictionaries CASCADE",
        "INSERT INTO configuration_dictionaries VALUES ('name', 'slim', 'other content', 1)",
    ],
)
def test_a_dictionary_in_use_cannot_be_changed_or_lost(db, statement):
    store_legacy(db, 12)
    slim_sheets(work_on(db))
    with pytest.raises(psycopg.IntegrityError):
        db.execute(statement)


def test_a_whitelist_keeps_what_lies_below_a_path_and_a_named_key_adds_to_the_star():
    whitelist = Whitelist(["config.info.*.value", "config.info.b.wiki", "properties.key"])
    cell = {"value": [1, {"x": 2}], "wiki": {"y": 3}, "icon": 4}
    config, properties = {"info": {"a": cell, "b": cell, "c": 5}, "z": 6}, [{"key": 7, "z": 8}, None]
    kept = {"info": {"a": {"value": cell["value"]}, "b": {"value": cell["value"], "wiki": {"y": 3}}, "c": 5}}
    assert whitelist.cut([config, properties, config, None]) == (kept, [{"key": 7}, None], kept, None)
