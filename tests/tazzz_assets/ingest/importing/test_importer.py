import pytest

from resources.errors import UsageError
from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.journal import list_rejects
from tests.fixtures.cars import page, queued, value

HEADER = "source_id,make,model,year,price_rub\n"


def table(folder, name, *rows):
    path = folder / name
    path.write_text(HEADER + "".join(f"{row}\n" for row in rows))
    return path


def test_a_bad_row_is_kept_with_its_place_and_cause_and_the_rest_is_loaded(db, tmp_path):
    path = table(
        tmp_path, "cars.csv", "1,Kia,Rio,2020,900000", "2,Kia,Rio,вчера,1", "3,Lada,Vesta,2021,800000"
    )
    (tmp_path / "notes.txt").write_text("Nothing to see.")
    (tmp_path / "cut.json").write_text('{"SearchResults": [')
    for _ in range(2):
        report = import_paths(db, [tmp_path])
    assert (report.unchanged, report.rejected, report.skipped_files) == (2, 2, 1)
    assert report.skipped[0].file.endswith("notes.txt")
    total, (row, whole_file) = list_rejects(db, 10)
    assert total == 2, "a second import keeps no second copy"
    assert (row.file, row.line) == (str(path), 3)
    assert "year" in row.cause
    assert "вчера" in row.raw
    assert (whole_file.line, "JSON" in whole_file.cause) == (None, True)


def test_records_that_disagree_far_apart_still_import_repeatably(db, tmp_path):
    filler = [f"{number},Kia,Rio,2020,900000" for number in range(2, 1200)]
    table(tmp_path, "a.csv", "1,Kia,Rio,2020,500000", *filler)
    table(tmp_path, "b.csv", "1,Kia,Rio,2020,400000")
    assert import_paths(db, [tmp_path]).created == 1199
    last_rev = value(db, "SELECT max(rev) FROM parsed_cars")
    again = import_paths(db, [tmp_path])
    assert (again.created, again.updated, again.unchanged) == (0, 0, 1199)
    assert value(db, "SELECT max(rev) FROM parsed_cars") == last_rev
    assert page(db, sort="price_asc")["items"][0]["price_rub"] == 400_000
    assert queued(db) == []


def test_a_car_that_the_database_refuses_costs_only_itself(db, tmp_path):
    db.execute("ALTER TABLE parsed_cars ADD CONSTRAINT no_seven CHECK (source_id <> '7')")
    report = import_paths(db, [table(tmp_path, "a.csv", *(f"{n},Kia,Rio,2020,900000" for n in range(20)))])
    assert (report.created, report.rejected) == (19, 1)
    assert "tazzz/7" in report.first_rejects[0].cause


def test_a_file_name_that_is_not_utf8_is_no_obstacle(db, tmp_path):
    path = table(tmp_path, b"\xe0\xe2\xf2\xee.csv".decode(errors="surrogateescape"), "1,Kia,Rio,x,1")
    assert import_paths(db, [path]).rejected == 1


def test_an_unknown_platform_is_wrong_usage(db, tmp_path):
    with pytest.raises(UsageError, match="unknown platform 'ebay'"):
        import_paths(db, [tmp_path], "ebay")


@pytest.mark.parametrize("is_one_import", [True, False])
@pytest.mark.parametrize(
    ("cells", "country"), [(["KZ", ""], "KZ"), (["", "KZ"], "KZ"), (["KZ", "RU"], "RU"), (["", ""], "RU")]
)
def test_the_platforms_country_never_replaces_a_stated_one(db, tmp_path, cells, country, is_one_import):
    for number, cell in enumerate(cells):
        (tmp_path / f"{number}.csv").write_text(f"id,make,year,country\n1,Kia,2020,{cell}\n")
        if not is_one_import:
            import_paths(db, [tmp_path / f"{number}.csv"])
    if is_one_import:
        import_paths(db, [tmp_path])
    assert value(db, "SELECT country FROM parsed_cars") == country
