import json
import os
import subprocess
import sys

import pytest

from resources.errors import OperatorError
from tazzz_assets.configurations.diet import slim, space, training
from tazzz_assets.configurations.diet.restore import restore_sheets
from tazzz_assets.configurations.diet.slim import return_all_space, slim_sheets
from tazzz_assets.configurations.storage import keys
from tazzz_assets.configurations.storage.forms import NewSheet
from tests.fixtures.cars import listing, save, stored_card, value
from tests.fixtures.processes import eventually
from tests.fixtures.sheets import loaded, new_sheet, served, store, store_legacy, text_rows, work_on

SLIM_ROWS = "SELECT count(slim_zstd) FROM car_configurations"
ON_DISK = "SELECT pg_total_relation_size('car_configurations')"


def test_the_diet_returns_the_space_serves_the_same_and_can_be_undone(tazzz, db):
    sheets = store_legacy(db, 30, noise_bytes=1000)
    save(db, listing(config_car_id=1))
    before, card, size = served(db, *range(1, 31)), stored_card(db), tazzz("configs", "report", "--json").json
    outcome = tazzz("configs", "diet", "--yes", "--json")
    assert (outcome.status, outcome.json["slimmed"], outcome.json["trained_dictionaries"]) == (0, 30, 2)
    assert "locked for at most 10 s" in outcome.err
    assert (served(db, *range(1, 31)), stored_card(db)) == (before, card)
    assert value(db, ON_DISK) < size["total_bytes"] / 10
    report = tazzz("configs", "report", "--json").json
    assert (report["rows"], report["text_rows"], report["before_bytes"]) == (30, 0, size["total_bytes"])
    assert report["total_bytes"] >= value(db, ON_DISK) + report["dictionary_bytes"]
    assert report["archive_bytes"] > 0 < report["database_share_pct"] < report["before_database_share_pct"]
    assert report["blocks_hit"] > 0
    assert tazzz("configs", "diet", "--yes", "--json").json["slimmed"] == 0
    assert tazzz("configs", "restore", "--yes", "--json").json["restored"] == 30
    assert text_rows(db) == sheets


def test_it_warns_and_asks_first_and_a_dry_run_writes_nothing(tazzz, db):
    store_legacy(db, 12, rating=5)
    db.execute("DELETE FROM configuration_keys")
    refused = tazzz("configs", "diet", typed="n\n")
    assert refused.status == 2
    assert refused.err.index("will stop working") < refused.err.index("[y/N]")
    dry = tazzz("configs", "diet", "--dry-run", "--json").json
    assert (dry["slimmed"], dry["new_keys"]) == (12, ["config.rating"])
    for table in ("archive", "dictionaries", "keys", "sizes"):
        assert value(db, f"SELECT count(*) FROM configuration_{table}") == 0
    assert value(db, SLIM_ROWS) == 0
    assert (
        tazzz("configs", "diet", "--json", typed="y\n").json["written_slim_bytes"]
        == dry["written_slim_bytes"]
    )


def test_null_and_empty_columns_round_trip_and_malformed_rows_are_left_and_reported(tazzz, db):
    sheets = [
        new_sheet(1)._replace(config_json_ru=None, properties_json_ru=""),
        new_sheet(2)._replace(properties_json=" \n", config_json_ru="null"),
        new_sheet(3)._replace(properties_json_ru="[{"),
        NewSheet(4, '{"status": "error"}'),
        NewSheet(5, None),
    ]
    store(db, *sheets, legacy=True)
    outcome = tazzz("configs", "diet", "--yes", "--json")
    assert (outcome.status, *(outcome.json[name] for name in ("slimmed", "malformed", "refused"))) == (
        1,
        2,
        1,
        1,
    )
    assert "Sheet 3 (dongchedi) stays as it was: properties_json_ru" in outcome.err
    assert text_rows(db) == [NewSheet(1, None), NewSheet(2, None), *sheets[2:]]
    restore_sheets(work_on(db))
    assert text_rows(db) == sheets


@pytest.mark.parametrize(
    ("forgotten", "cause"), [("config.car_name", "served sheet"), ("config.info.", "power")]
)
def test_the_oracle_keeps_a_row_whose_consumer_reads_outside_the_whitelist(db, monkeypatch, forgotten, cause):
    sheets = store_legacy(db, 1, lines=0)
    monkeypatch.setattr(
        keys,
        "DECLARED_PATHS",
        frozenset(
            {path for path in keys.DECLARED_PATHS if not path.startswith(forgotten)}
            | {"config.info.*.icon_type"}
        ),
    )
    result = slim_sheets(work_on(db))
    assert cause in result.faults[0].cause
    assert text_rows(db) == sheets


def add_trigger(db, event, action):
    db.execute(
        f"CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {action}; RETURN NEW; END $$"
    )
    db.execute(f"CREATE TRIGGER meddle BEFORE {event} FOR EACH ROW EXECUTE FUNCTION meddle()")


@pytest.mark.parametrize(
    ("event", "action", "cause"),
    [
        ("UPDATE ON car_configurations", "UPDATE parsed_cars SET year = 1999", "full card of car 1"),
        (
            "INSERT ON configuration_archive",
            "NEW.texts_zstd := substr(NEW.texts_zstd, 1, 99)",
            "did not read back",
        ),
    ],
)
def test_a_row_stays_if_its_cars_card_would_change_or_its_archive_does_not_read_back(
    db, event, action, cause
):
    sheets = store_legacy(db, 1)
    save(db, listing(config_car_id=1))
    add_trigger(db, event, action)
    assert cause in slim_sheets(work_on(db)).faults[0].cause
    assert (text_rows(db), value(db, "SELECT year FROM parsed_cars")) == (sheets, 2023)


def test_the_cards_of_an_autohome_sheets_cars_are_compared_too(db):
    store(db, NewSheet(1, '{"specid": 1, "paramtypeitems": []}', source="autohome"), legacy=True)
    save(db, listing(platform="che168", config_car_id=1))
    add_trigger(db, "UPDATE ON car_configurations", "UPDATE parsed_cars SET year = 1999")
    assert "full card of car 1" in slim_sheets(work_on(db)).faults[0].cause


def test_a_concurrent_update_is_not_overwritten_and_a_held_row_holds_up_no_other(db, other_db, monkeypatch):
    sheets = store_legacy(db, 4)
    newer, prepare = new_sheet(1, car_year="2030"), slim.DietBatch.prepare

    def prepare_and_race(self, row_ids):
        prepare(self, row_ids)
        if len(row_ids) == 4:
            other_db.execute(
                "UPDATE car_configurations SET config_json = %s WHERE id = 1", [newer.config_json]
            )
            other_db.execute("DELETE FROM car_configurations WHERE id = 4")
            other_db.execute("BEGIN; SELECT FROM car_configurations WHERE id = 2 FOR UPDATE")

    monkeypatch.setattr(slim.DietBatch, "prepare", prepare_and_race)
    result = slim_sheets(work_on(db))
    other_db.execute("ROLLBACK")
    assert (result.slimmed, result.busy, result.faults[0].config_car_id) == (2, 1, 2)
    restore_sheets(work_on(db))
    assert text_rows(db) == [sheets[0]._replace(config_json=newer.config_json), *sheets[1:3]]


def test_it_resumes_after_a_kill_in_the_middle_of_a_batch(tazzz, db, other_db):
    sheets = store_legacy(db, 60, lines=1)
    add_trigger(db, "UPDATE ON car_configurations", "PERFORM pg_advisory_xact_lock(NEW.id)")
    other_db.execute("SELECT pg_advisory_lock(55)")
    command = [sys.executable, "-m", "infra", "configs", "diet", "--yes"]
    with subprocess.Popen(command, env=os.environ, stderr=subprocess.DEVNULL) as diet:
        try:
            eventually(lambda: value(db, "SELECT count(*) FROM pg_locks WHERE objid = 55 AND NOT granted"))
        finally:
            diet.kill()
    other_db.execute("SELECT pg_advisory_unlock(55)")
    db.execute("DROP TRIGGER meddle ON car_configurations")  # Waits for the killed transaction to end.
    assert value(db, SLIM_ROWS) == 50
    assert served(db, 1, 60)
    resumed = tazzz("configs", "diet", "--yes", "--json").json
    assert (resumed["slimmed"], resumed["trained_dictionaries"]) == (10, 0)
    restore_sheets(work_on(db))
    assert text_rows(db) == sheets


def test_rows_slimmed_before_a_dictionary_or_with_an_older_one_are_read_and_brought_up_to_date(db):
    sheets = [new_sheet(number) for number in range(1, 25)]
    store(db, *sheets[:12])
    before = served(db, 1)
    assert slim_sheets(work_on(db)).slimmed == 12
    store(db, *sheets[12:])
    assert slim_sheets(work_on(db)).slimmed == 0
    assert slim_sheets(work_on(db), retrain=True).slimmed == 24
    assert (served(db, 1), value(db, "SELECT count(*) FROM configuration_dictionaries")) == (before, 4)
    restore_sheets(work_on(db))
    assert text_rows(db) == sheets


def test_a_dictionary_from_part_of_a_full_sample_is_trained_again_once(db, monkeypatch):
    monkeypatch.setattr(training, "MAX_ROWS", 14)
    store_legacy(db, 12)
    slim_sheets(work_on(db))
    store(db, *map(new_sheet, (13, 14, 15)))
    assert [slim_sheets(work_on(db)).trained_dictionaries for _ in range(2)] == [2, 0]


@pytest.mark.parametrize("command", ["diet", "restore", "lz4 --undo"])
def test_without_room_nothing_starts(tazzz, db, monkeypatch, tmp_path, command):
    store(db, new_sheet(2))
    store_legacy(db, 1)
    monkeypatch.setenv("TAZZZ_DATABASE_VOLUME", str(tmp_path))
    monkeypatch.setenv("TAZZZ_MIN_FREE_DISK_MB", str(10**12))
    revs = loaded(db, 1).rev, loaded(db, 2).rev
    outcome = tazzz("configs", *command.split(), "--yes")
    assert (outcome.status, "MB free" in outcome.err) == (1, True)
    assert (loaded(db, 1).rev, loaded(db, 2).rev) == revs


def test_the_rewrite_gives_way_to_an_old_snapshot_and_returns_the_space_later(db, other_db, monkeypatch):
    store_legacy(db, 12, noise_bytes=3000)
    other_db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    slim_sheets(work := work_on(db))
    with monkeypatch.context() as impatient:
        impatient.setattr(space, "LOCK_WAIT_SECONDS", 0)
        with pytest.raises(OperatorError, match=rf"long transaction \(process .*{other_db.info.backend_pid}"):
            return_all_space(work)
    other_db.execute("ROLLBACK")
    assert return_all_space(work_on(db)).returned_bytes > 1_000_000


def test_the_lock_is_not_waited_for_nor_held_for_long(db, other_db, monkeypatch):
    monkeypatch.setattr(space, "TABLE_LOCK_TIMEOUT_MS", 20)
    monkeypatch.setattr(space, "LOCK_WAIT_SECONDS", 0)
    work = work_on(db)
    other_db.execute("BEGIN; SELECT FROM car_configurations")
    with pytest.raises(OperatorError, match="long transaction"):
        space.run_locked(work, "car_configurations", "VACUUM FULL car_configurations", 60)
    other_db.execute("ROLLBACK")
    monkeypatch.setattr(space, "LOCK_WAIT_SECONDS", 60)
    with pytest.raises(OperatorError, match="TAZZZ_DIET_LOCK_SECONDS"):
        space.run_locked(work_on(db), "car_configurations", "SELECT pg_sleep(60)", 0.01)
    assert value(db, "SHOW statement_timeout") == "0"


def test_real_sheets_hold_no_unknown_key_pass_the_oracle_and_come_back(db, shared_data):
    sheets = []
    for path in sorted((shared_data / "configurations" / "dongchedi").glob("*.json")):
        series = json.loads(path.read_bytes())
        car = series["car_info"][-1]
        sheets.append(NewSheet(int(car["car_id"]), json.dumps(car), json.dumps(series["properties"])))
    assert store(db, *sheets, legacy=True).new_keys == []
    result = slim_sheets(work_on(db))
    assert (result.slimmed, result.faults) == (20, [])
    assert result.written_slim_bytes < 4000 * 20
    restore_sheets(work_on(db))
    assert text_rows(db) == sorted(sheets)
