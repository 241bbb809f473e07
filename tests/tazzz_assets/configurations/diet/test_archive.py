import json
import zipfile

import pytest

from resources.db.connections import connect
from resources.errors import OperatorError
from tazzz_assets.configurations.diet import archive
from tazzz_assets.configurations.diet.restore import restore_sheets
from tazzz_assets.configurations.diet.slim import slim_sheets
from tazzz_assets.configurations.storage.forms import NewSheet
from tests.fixtures.cars import value
from tests.fixtures.sheets import new_sheet, served, store, store_legacy, text_rows, work_on

ENTRIES = "SELECT count(*) FROM configuration_archive"


@pytest.fixture
def sheets(db):
    stored = store_legacy(db, 12)
    slim_sheets(work_on(db))
    return stored


def test_the_archive_goes_out_and_back_and_newer_text_survives_it(tazzz, db, sheets):
    assert tazzz("configs", "archive", "out", "a.zip").status == 2
    assert tazzz("configs", "archive", "out", "a.zip", "--yes", "--json").json["entries"] == 12
    report = tazzz("configs", "report", "--json").json
    assert (report["archive_bytes"], report["slim_rows_without_archive"]) == (0, 12)
    refused = tazzz("configs", "restore", "--yes", "--json")
    assert (refused.status, refused.json["left_slim"]) == (1, 12)

    db.execute("DELETE FROM configuration_dictionaries WHERE purpose = 'archive'")  # The file has its own.
    store(db, newer := new_sheet(1, car_year="2030"))
    db.execute("UPDATE car_configurations SET config_json_ru = '{}' WHERE config_car_id = 2")
    assert tazzz("configs", "diet", "--yes").status == 0
    assert tazzz("configs", "archive", "in", "a.zip", "--json").json == {"entries": 11, "superseded": 1}
    assert tazzz("configs", "restore", "--yes").status == 0
    assert text_rows(db) == [newer, sheets[1]._replace(config_json_ru="{}"), *sheets[2:]]


def test_moving_out_resumes_and_deletes_nothing_that_the_file_lacks(db, sheets, tmp_path):
    archive._write_file(work_on(db), tmp_path / "a.zip")  # As if killed before it deleted.
    store(db, new_sheet(99))
    assert archive.move_archive_out(work_on(db), tmp_path / "a.zip").entries == 12
    assert value(db, "SELECT array_agg(config_car_id) FROM configuration_archive") == [99]


def rezipped(path, change):
    with zipfile.ZipFile(path) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    change(members, [name for name in members if name.endswith(".zst")])
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in members.items():
            packed.writestr(name, content)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[2000] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "a flipped bit": flip_a_bit,
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-200]),
    "empty": lambda path: path.write_bytes(b""),
    "another zip": lambda path: rezipped(path, lambda members, frames: members.pop("manifest.json")),
    "a lost frame": lambda path: rezipped(path, lambda members, frames: members.pop(frames[-1])),
    "a swapped frame": lambda path: rezipped(
        path, lambda members, frames: members.update({frames[-1]: members[frames[0]]})
    ),
}


def test_a_damaged_file_is_refused_whole_in_either_direction(tazzz, db, sheets, tmp_path):
    archive._write_file(work_on(db), path := tmp_path / "a.zip")
    whole = path.read_bytes()
    for direction, entries in (("out", 12), ("in", 0)):
        for name, damage in DAMAGE.items():
            path.write_bytes(whole)
            damage(path)
            outcome = tazzz("configs", "archive", direction, path, "--yes")
            assert (outcome.status, "is damaged" in outcome.err, value(db, ENTRIES)) == (1, True, entries), (
                name
            )
        db.execute("DELETE FROM configuration_archive")


def test_a_file_that_would_swell_is_refused(db, sheets, tmp_path, monkeypatch):
    archive._write_file(work_on(db), path := tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_BZIP2) as packed:
        packed.writestr(archive.MANIFEST, "{}")

    def refusal(path):
        with pytest.raises(OperatorError) as raised, archive.open_archive_file(path) as file:
            file.verified(file.entries[0])
        return str(raised.value)

    assert "another method than Deflate" in refusal(tmp_path / "b.zip")
    monkeypatch.setattr(archive, "MAX_SHEET_BYTES", 100)
    assert "unpacks to over" in refusal(path)
    monkeypatch.setattr(archive._BoundedFile, "max_piece_bytes", 100)
    assert "its directory is over" in refusal(path)


def test_a_foreign_or_missing_file_is_refused(tazzz, db, sheets, clone_database, tmp_path):
    with connect(clone_database()) as foreign:
        store(foreign, new_sheet(1, car_year="2030"))
        archive.move_archive_out(work_on(foreign), tmp_path / "foreign.zip")
    assert "No slim sheet" in tazzz("configs", "archive", "in", "foreign.zip").err
    assert "another archive" in tazzz("configs", "archive", "out", "foreign.zip", "--yes").err
    assert "Cannot read" in tazzz("configs", "archive", "in", "absent.zip").err
    assert "Cannot write" in tazzz("configs", "archive", "out", "absent/a.zip", "--yes").err
    assert value(db, ENTRIES) == 12


def test_dropping_asks_first_and_leaves_the_slim_form_as_the_way_back(tazzz, db, sheets):
    before = served(db, 1)
    assert (tazzz("configs", "drop-archive").status, value(db, ENTRIES)) == (2, 12)
    assert (tazzz("configs", "drop-archive", "--yes").status, value(db, ENTRIES)) == (0, 0)
    assert served(db, 1) == before
    assert tazzz("configs", "restore", "--accept-slim", "--yes", "--json").json["from_slim_form"] == 12
    assert (served(db, 1), json.loads(text_rows(db)[0].config_json)["car_id"]) == (before, "1")


def test_a_damaged_entry_costs_only_its_own_sheet(db, sheets):
    db.execute("UPDATE configuration_archive SET texts_zstd = 'x' WHERE config_car_id = 1")
    assert "damaged" in restore_sheets(work_on(db)).faults[0].cause
    assert text_rows(db) == [NewSheet(1, None), *sheets[1:]]
    assert restore_sheets(work_on(db), accepts_slim=True).from_slim_form == 1


def test_accepting_the_slim_form_warns_that_a_moved_archive_no_longer_applies(tazzz, db):
    refused = tazzz("configs", "restore", "--accept-slim", typed="n\n")
    assert refused.err.index("bring it back first") < refused.err.index("[y/N]")


def test_two_moves_to_one_file_cannot_replace_it_with_less(db, other_db, sheets, tmp_path, monkeypatch):
    path, write_zip = tmp_path / "a.zip", archive._write_zip

    def write_beside_a_second_move(work, output):
        monkeypatch.setattr(archive, "_write_zip", write_zip)
        with pytest.raises(OperatorError, match="Another move"):
            archive.move_archive_out(work_on(other_db), path)
        write_zip(work, output)

    monkeypatch.setattr(archive, "_write_zip", write_beside_a_second_move)
    (tmp_path / "a.zip.partial").write_bytes(b"left by a kill" * 100_000)
    assert archive.move_archive_out(work_on(db), path).entries == 12
    whole = path.read_bytes()
    store(db, new_sheet(99))
    with pytest.raises(OperatorError, match="appeared"):  # As a move that looked just before the file came.
        archive._write_file(work_on(db), path)
    assert (path.read_bytes(), list(tmp_path.glob("*.partial"))) == (whole, [])
