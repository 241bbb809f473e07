"""What a command gives does not depend on how many processes it works in."""

from resources.db import batches
from tests.fixtures.cars import value

CARS = """
SELECT jsonb_object_agg(source_id, to_jsonb(car) - '{id,rev,first_seen_at,last_seen_at,saved_at}'::text[])
FROM parsed_cars AS car JOIN card_projections AS card ON (car_id, card.rev) = (id, car.rev)
"""


def outcomes(tazzz, db, *command):
    for workers in (1, 2):
        db.execute("DELETE FROM parsed_cars")
        yield tazzz(*command, "--workers", workers, "--json").json, value(db, CARS)


def test_generate(tazzz, db, monkeypatch):
    monkeypatch.setattr(batches, "MAX_BATCH_ROWS", 4)
    alone, spread = outcomes(tazzz, db, "generate", 14, "--seed", 1)
    assert spread == alone
    assert len(spread[1]) == 14


def test_import(tazzz, db, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "MAX_BATCH_ROWS", 4)
    db.execute("ALTER TABLE parsed_cars ADD CONSTRAINT no_seven CHECK (source_id <> '7')")
    folder = tmp_path / "files"
    folder.mkdir()
    header = "source_id,make,model,year,price_rub\n"
    (folder / "a.csv").write_text(header + "".join(f"{number},Kia,Rio,2020,900000\n" for number in range(14)))
    (folder / "b.csv").write_text(header + "1,Kia,Rio,2020,400000\n99,Kia,Rio,вчера,1\n")
    (folder / "cut.json").write_text('{"SearchResults": [')
    (folder / "empty.txt").touch()
    (folder / "notes.txt").write_text("Nothing to see.")
    alone, (report, cars) = outcomes(tazzz, db, "import", folder)
    assert (report, cars) == alone
    assert (report["created"], report["rejected"], report["skipped_files"]) == (13, 3, 2)
    assert cars["1"]["price_rub"] == 400_000


def test_a_rebuild_of_all_rewrites_cards_that_do_not_differ(tazzz, db):
    tazzz("generate", 5)
    before = value(db, "SELECT clock_timestamp()")
    assert tazzz("cards", "rebuild", "--json").json["rebuilt"] == 0
    assert tazzz("cards", "rebuild", "--all", "--unthrottled", "--workers", 2, "--json").json["rebuilt"] == 5
    assert value(db, "SELECT min(built_at) FROM card_projections") > before
    assert tazzz("cards", "verify").status == 0
    assert tazzz("cards", "rebuild", "--workers", 0).status == 2
