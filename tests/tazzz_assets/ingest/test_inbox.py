import json
import os
import sys
import time

import psycopg
import pytest

from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.ingest import inbox_folder
from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.inbox import MAX_ATTEMPTS, import_inbox
from tazzz_assets.ingest.inbox_folder import Inbox
from tazzz_assets.ingest.journal import list_rejects
from tazzz_assets.ingest.reparse import reparse_cars
from tests.fixtures.cars import car, listing, save, unthrottled, value

HEADER = "id,make,year,mileage_km\n"


class Killed(BaseException):
    """Nothing catches it, as nothing catches SIGKILL."""


@pytest.fixture
def inbox(tmp_path):
    return Inbox(Settings(_env_file=None, home=tmp_path / "home", inbox_quiet_seconds=0))


def drop(inbox, name, text=HEADER + "1,Kia,2020,100\n"):
    path = inbox.path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def outcomes(db, inbox):
    return {outcome.name: outcome.folder for outcome in import_inbox(db, inbox)}


def break_on(monkeypatch, file_name, error):
    def import_or_break(conn, paths, **options):
        if paths[0].name == file_name:
            raise error
        return import_paths(conn, paths, **options)

    monkeypatch.setattr("tazzz_assets.ingest.inbox.import_paths", import_or_break)


def test_each_file_is_imported_once_and_put_away_with_its_outcome(db, inbox):
    odd_name = b"\xe0\xe2.csv".decode(errors="surrogateescape")
    drop(inbox, f"dealer/may/{odd_name}")
    drop(inbox, "bad.csv", HEADER + "2,Kia,2020,1\n3,Kia,вчера,1\n")
    drop(inbox, "notes.txt", "Nothing to see.")
    assert sorted(outcomes(db, inbox).values()) == ["done", "failed", "skipped"]
    assert (inbox.has_work(), outcomes(db, inbox)) == (False, {})
    assert value(db, "SELECT count(*) FROM parsed_cars") == 2
    assert value(db, "SELECT count(finished_at) FROM imports") == 3
    assert len(list(inbox.path.glob(f"done/*/dealer/may/{odd_name}"))) == 1
    (notes,) = inbox.path.glob("failed/*.txt")
    assert notes.read_text().startswith("bad.csv: 1 created, 1 rejected\n    line 3: column 'year'")
    assert list_rejects(db, 1)[1][0].file == str(inbox.path / "bad.csv")
    assert list((inbox.path / ".work").iterdir()) == []


def test_a_name_dropped_again_is_imported_and_overwrites_nothing(db, inbox):
    for mileage in (1, 2, 3):
        drop(inbox, "cars.csv", f"{HEADER}1,Kia,2020,{mileage}\n")
        assert (outcomes(db, inbox), car(db).mileage_km) == ({"cars.csv": "done"}, mileage)
    assert len({path.read_text() for path in inbox.path.glob("done/*/cars.csv")}) == 3


def test_the_latest_file_has_the_last_word(db, inbox):
    drop(inbox, "a.csv", HEADER + "1,Kia,2020,2\n")
    os.utime(drop(inbox, "b.csv", HEADER + "1,Kia,2020,1\n"), (0, 0))
    assert (len(outcomes(db, inbox)), car(db).mileage_km) == (2, 2)


def test_a_files_name_reaches_the_adapter_now_and_in_a_reparse(db, inbox):
    save(db, listing("41234567", raw=b""))
    drop(inbox, "41234567.json", json.dumps({"openData": True, "myAccidentCnt": 0, "ownerChangeCnt": 2}))
    assert outcomes(db, inbox) == {"41234567.json": "done"}
    assert car(db).accident_record
    report = reparse_cars(unthrottled(db))
    assert (report.unchanged, report.rejected) == (1, 0)


def test_drafts_links_and_special_files_are_left_alone(inbox, tmp_path):
    for name in ("a.csv.part", "a.csv", "b.TMP", ".c.csv.Xy12Zq", "~$d.xlsx", ".~tmp~/e.csv", "f.tmp/g.csv"):
        drop(inbox, name)
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "cars.csv").write_text(HEADER)
    (inbox.path / "folder").symlink_to(tmp_path / "outside")
    (inbox.path / "file.csv").symlink_to(tmp_path / "outside" / "cars.csv")
    os.mkfifo(inbox.path / "pipe")
    assert not inbox.has_work()
    assert {path.name for path in inbox.passed_over} == {"folder", "file.csv", "pipe"}
    assert inbox.claim(inbox.path / "folder" / "cars.csv") is None


def test_a_file_waits_until_it_is_quiet_whatever_date_it_bears(inbox, monkeypatch):
    inbox.quiet_seconds = 600
    os.utime(drop(inbox, "cars.csv"), (0, 0))
    assert not inbox.has_work()
    later = time.time() + 601
    monkeypatch.setattr(inbox_folder.time, "time", lambda: later)
    assert inbox.has_work()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")
def test_a_file_waits_while_it_is_open_for_writing(inbox):
    with drop(inbox, "cars.csv").open("a"):
        assert not inbox.has_work()
    assert inbox.has_work()


def test_a_file_that_grows_during_its_import_is_imported_whole(db, inbox, monkeypatch):
    def import_and_grow(conn, paths, **options):
        report = import_paths(conn, paths, **options)
        paths[0].write_text(HEADER + "1,Kia,2020,1\n2,Kia,2020,1\n")
        monkeypatch.undo()
        return report

    monkeypatch.setattr("tazzz_assets.ingest.inbox.import_paths", import_and_grow)
    drop(inbox, "cars.csv")
    assert [outcomes(db, inbox) for _ in range(2)] == [{}, {"cars.csv": "done"}]
    assert value(db, "SELECT count(*) FROM parsed_cars") == 2


def test_an_interrupted_file_is_retried_before_its_successor(db, inbox, monkeypatch):
    drop(inbox, "cars.csv")
    break_on(monkeypatch, "cars.csv", Killed())
    with pytest.raises(Killed):
        outcomes(db, inbox)
    monkeypatch.undo()
    assert inbox.has_work()
    drop(inbox, "cars.csv", HEADER + "1,Kia,2020,200\n")
    assert [outcome.report.created for outcome in import_inbox(db, inbox)] == [1, 0]
    assert car(db).mileage_km == 200


def test_a_file_that_kills_every_run_lets_the_others_by_and_is_given_up(db, inbox, monkeypatch):
    os.utime(drop(inbox, "poison.csv"), (0, 0))
    drop(inbox, "good.csv")
    break_on(monkeypatch, "poison.csv", Killed())
    for _ in range(MAX_ATTEMPTS):
        with pytest.raises(Killed):
            outcomes(db, inbox)
    assert list(inbox.path.glob("done/*/good.csv"))
    assert (outcomes(db, inbox), inbox.has_work()) == ({"poison.csv": "failed"}, False)
    assert "given up after 3 attempts" in list_rejects(db, 1)[1][0].cause


def test_an_error_costs_only_its_file_and_is_noted(db, inbox, monkeypatch):
    os.utime(drop(inbox, "poison.csv"), (0, 0))
    drop(inbox, "good.csv")
    break_on(monkeypatch, "poison.csv", MemoryError())
    assert [outcomes(db, inbox) for _ in range(MAX_ATTEMPTS)] == [
        {"poison.csv": None, "good.csv": "done"},
        {"poison.csv": None},
        {"poison.csv": "failed"},
    ]
    assert "MemoryError" in next(inbox.path.glob("failed/*.txt")).read_text()


def test_an_outage_stops_the_run_and_takes_no_further_file(db, other_db, inbox):
    for name in ("a.csv", "b.csv"):
        drop(inbox, name)
    other_db.execute("SELECT pg_terminate_backend(%s, 5000)", [db.info.backend_pid])
    with pytest.raises(psycopg.OperationalError):
        outcomes(db, inbox)
    assert len(inbox.finished_files()) == 1
    assert outcomes(other_db, inbox) == {"a.csv": "done", "b.csv": "done"}


def test_two_runs_never_share_the_inbox(db, inbox):
    with inbox.locked(), pytest.raises(OperatorError, match="Another process"):
        outcomes(db, inbox)


def test_a_folder_under_sources_names_its_files_source(db, inbox):
    for name in ("sources/North/may/a.csv", "sources/south/a.csv", f"sources/{'x' * 101}/a.csv"):
        drop(inbox, name)
    assert sorted(outcomes(db, inbox).values()) == ["done", "done", "failed"]
    assert value(db, "SELECT array_agg(source_name ORDER BY source_name) FROM parsed_cars") == [
        "north",
        "south",
    ]
