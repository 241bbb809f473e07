from tests.fixtures.cars import listing, save


def test_the_job_exports_into_the_home(dagster, db, tmp_path):
    save(db, listing(1), listing(2, year=2015))
    request = {"path": "old.csv", "filters": {"year_max": "2020"}, "locale": "RU"}
    dagster.run("export_cars", write_export=request)
    lines = (tmp_path / "exports" / "old.csv").read_text("utf-8-sig").splitlines()
    assert [line.partition(";")[0] for line in lines] == ["id", "2"]
