import json

from tests.fixtures.cars import save
from tests.fixtures.sheets import advert, autohome_reply, cell, dongchedi_reply, import_replies


def test_a_sheets_unknown_terms_are_listed_until_they_are_imported(tazzz, db, tmp_path):
    save(db, advert(1), advert(2))
    used, unused = dongchedi_reply(7, period=cell("加热、魑魅")), dongchedi_reply(8, period=cell("魍魉"))
    import_replies(db, tmp_path, used, unused, autohome_reply(9))
    db.execute("INSERT INTO car_configurations (config_car_id, config_json) VALUES (1, '{')")

    def listed(*arguments):
        items = tazzz("glossary", "missing", "--json", *arguments).json["items"]
        return [each for each in items if each["domain"] == "spec_value"]

    terms = listed()
    assert [(each["term"], each["cars"]) for each in terms] == [("魑魅", 2), ("魍魉", 0)]
    assert listed("--sheets", 1) == terms[:1]
    (tmp_path / "untouched.txt").write_text(tazzz("glossary", "missing").out)
    assert tazzz("glossary", "import", tmp_path / "untouched.txt", "--json").json["not_filled_in"] == 2
    (tmp_path / "terms.json").write_text(json.dumps([terms[0] | {"translation": "Чудо"}]))
    assert tazzz("glossary", "import", tmp_path / "terms.json").status == 0
    assert listed() == terms[1:]
