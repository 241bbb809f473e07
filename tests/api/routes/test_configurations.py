from tazzz_assets.ingest.glossary.importer import import_glossary
from tests.fixtures.cars import listing, save, unthrottled
from tests.fixtures.sheets import autohome_reply, dongchedi_reply, import_replies, new_sheet, store


def test_a_sheet_is_served_by_its_car_and_by_its_id_alike_in_both_forms(api, db, tmp_path):
    platforms = ("dongchedi", "che168", "dongchedi")
    save(db, *(listing(number, platform=code, config_car_id=7) for number, code in enumerate(platforms)))
    save(db, listing("sheetless"))
    draft_id, other_id, che168_id = (
        db.execute("SELECT id FROM parsed_cars WHERE source_id = %s", [each]).fetchone()[0] for each in "021"
    )
    db.execute("UPDATE parsed_cars SET status = 'draft' WHERE id = %s", [draft_id])
    import_replies(db, tmp_path, dongchedi_reply(7), legacy=True)
    legacy = api.get("/configurations/7")
    assert legacy.json()["make"] == "Volkswagen"
    for path in (f"cars/{draft_id}", f"cars/{che168_id}", "cars/4", "cars/99"):
        assert api.get(f"/{path}/configuration").status_code == 404, path

    import_replies(db, tmp_path, dongchedi_reply(7), autohome_reply(7, 8))
    assert api.get("/configurations/7").content == legacy.content
    assert api.get(f"/cars/{other_id}/configuration").content == legacy.content
    sheet = api.get(f"/cars/{che168_id}/configuration").json()
    assert sheet == api.get("/configurations/7?source=autohome").json()
    assert (sheet["make"], sheet["masked_lines"]) == ("Audi", 2)
    values = [line["value"] for line in sheet["sections"][0]["lines"]]
    assert values == ["Бензин", "4343 × 1815 × 1458", "1395", "147"]
    assert api.get("/configurations/8").json()["source"] == "autohome"


def test_an_old_sites_copy_is_served_from_the_slim_form_and_damage_is_named(api, db):
    store(db, new_sheet(1))
    assert "Небывалое" in api.get("/configurations/1").text
    db.execute("UPDATE car_configurations SET slim_zstd = 'x'")
    assert "malformed" in api.get("/configurations/1").json()["detail"]


def test_an_imported_translation_shows_at_once(api, db, tmp_path):
    import_replies(db, tmp_path, dongchedi_reply())
    assert "Зимний пакет" in api.get("/configurations/7").text
    (tmp_path / "terms.tsv").write_text("冬季包\tТёплые опции\n")
    import_glossary(unthrottled(db), tmp_path / "terms.tsv")
    assert "Тёплые опции" in api.get("/configurations/7").text


def test_faults_are_problems_that_name_their_cause(api, db):
    db.execute("INSERT INTO car_configurations (config_car_id, config_json) VALUES (1, '{'), (2, '[]')")
    statuses = {"1": 500, "2": 500, "3": 404, "9" * 30: 404, "x": 400, "1?source=ebay": 400}
    assert {path: api.get(f"/configurations/{path}").status_code for path in statuses} == statuses
    assert "malformed" in api.get("/configurations/1").json()["detail"]
    assert "SheetLine" in api.get("/schema/openapi.json").json()["components"]["schemas"]
