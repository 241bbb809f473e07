"""A plain table's cars share the platform `tazzz` with visitors' listings."""

from tests.fixtures.visitors import ANNA, draft, ids, published

OWN_CARS = "SELECT id, rev, status FROM parsed_cars JOIN visitor_listings ON car_id = id ORDER BY id"


def table(tmp_path, *source_ids):
    rows = "".join(f"tazzz,{source_id},active,Kia,Rio,2015,500000\n" for source_id in source_ids)
    path = tmp_path / "cars.csv"
    path.write_text(f"platform,source_id,status,make,model,year,price_rub\n{rows}")
    return path


def test_an_import_cannot_change_publish_or_bring_back_a_listing(db, api, tazzz, tmp_path):
    _, public, deleted = draft(api), published(api, db), published(api, db)
    source_ids = [source_id for (source_id,) in db.execute("SELECT source_id FROM parsed_cars")]
    api.delete(f"/me/listings/{deleted}", headers=ANNA)
    before = db.execute(OWN_CARS).fetchall()
    report = tazzz("import", table(tmp_path, *source_ids, "dealer-1"), "--json").json
    assert (report["created"], report["updated"], report["rejected"]) == (1, 0, 3)
    assert "a visitor's listing" in report["first_rejects"][0]["cause"]
    assert (db.execute(OWN_CARS).fetchall(), ids(api, "/cars", make="Lada")) == (before, [public])


def test_a_complete_import_and_a_reparse_pass_listings_over(db, api, tazzz, tmp_path):
    draft(api), published(api, db)
    before = db.execute(OWN_CARS).fetchall()
    tazzz("import", table(tmp_path, "dealer-1", "dealer-2"), "--source=dealer")
    complete = ("import", table(tmp_path, "dealer-1"), "--source=dealer", "--complete", "--yes", "--json")
    complete += ("--max-retired-share",)
    assert "1 of the 2 active cars" in tazzz(*complete, 0.4).json["not_complete"]
    assert tazzz(*complete, 1).json["retired"] == 1
    assert tazzz("cars", "reparse", "--yes").status == 0
    assert db.execute(OWN_CARS).fetchall() == before
