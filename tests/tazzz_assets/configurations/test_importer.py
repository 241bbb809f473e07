import json

import pytest

from tazzz_assets.configurations.diet import training
from tazzz_assets.configurations.files import read_sheets
from tests.fixtures.cars import save, value
from tests.fixtures.sheets import (
    advert,
    autohome_reply,
    cell,
    dongchedi_reply,
    import_replies,
    new_sheet,
    real_sheets,
    store,
)

REPLY = json.dumps(dongchedi_reply(), ensure_ascii=False)
FORMS = {
    "envelope": f'{{"status": "success", "data": {REPLY}}}'.encode(),
    "page": f'<html><script id="__NEXT_DATA__">{{"props": {{"rawData": {REPLY}}}}}</script></html>'.encode(),
    "browser": f"<html><body><pre>{REPLY}</pre></body></html>".encode(),
    "callback": f"jsonp1({REPLY});".encode(),
    "utf-16": REPLY.encode("utf-16"),
    "gb18030": REPLY.encode("gb18030"),
}


def sheets_in(folder, content):
    (folder / "file").write_bytes(content)
    return list(read_sheets(folder / "file"))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_reply_gives_the_same_sheet(tmp_path, form):
    assert sheets_in(tmp_path, FORMS[form]) == sheets_in(tmp_path, REPLY.encode()) != []


def test_autohomes_page_and_json_lines_are_read(tmp_path):
    reply = json.dumps(autohome_reply(1, 2))
    page = f"<html><script>var links = [{{}}]; var config = {reply}; var more = 1;</script></html>"
    assert [sheet.config_car_id for sheet in sheets_in(tmp_path, page.encode())] == [1, 2]
    assert [sheet.config_car_id for sheet in sheets_in(tmp_path, f"{REPLY}\r\n{reply}\r\n".encode())] == [
        7,
        1,
        2,
    ]


def test_the_real_files_hold_their_cars(shared_data):
    counts = [len(sheets) for sheets in real_sheets(shared_data)]
    assert (sum(counts[:20]), counts[20:]) == (207, [3, 1, 1])


def test_an_import_is_repeatable_and_the_two_sites_ids_do_not_collide(db, tmp_path):
    replies = dongchedi_reply(7), autohome_reply(7, 8)
    assert import_replies(db, tmp_path, *replies).created == 3
    again = import_replies(db, tmp_path, *replies)
    assert (again.created, again.updated, again.unchanged) == (0, 0, 3)
    assert value(db, "SELECT count(config_json) FROM car_configurations") == 0
    powers = db.execute("SELECT config_car_id, source, power_hp FROM configuration_figures ORDER BY 1, 2")
    assert powers.fetchall() == [(7, "autohome", 147), (7, "dongchedi", 160), (8, "autohome", 148)]


def test_the_old_form_has_four_columns_whose_copies_keep_their_keys(db, tmp_path):
    import_replies(db, tmp_path, REPLY, legacy=True)
    query = "SELECT config_json, properties_json, config_json_ru, properties_json_ru FROM car_configurations"
    config, properties, config_ru, properties_ru = map(json.loads, db.execute(query).fetchone())
    assert {"properties": properties, "car_info": [config]} == dongchedi_reply()
    assert (config_ru["info"].keys(), config_ru["info"]["heat"]["value"]) == (
        config["info"].keys(),
        "Подогрев",
    )
    assert (properties_ru[-1]["text"], properties_ru[-1]["sub_list"]) == (
        "Зимний пакет",
        properties[-1]["sub_list"],
    )


def test_bad_sheets_are_rejected_with_their_cause_and_other_files_are_skipped(db, tmp_path):
    mixed = dongchedi_reply(1)
    mixed["car_info"] += [{"car_id": "x"}, {"car_id": "2", "info": {}}]
    lineless = {"car_info": dongchedi_reply(3)["car_info"]}
    others = "make,model\nKia,Rio\n", '{"data": {"car_info": {"car_id": 1}}}', "{broken", ""
    report = import_replies(db, tmp_path, mixed, lineless, REPLY[:-30], f"// Saved\n{REPLY}", *others)
    assert (report.created, report.rejected, report.skipped_files) == (1, 5, 4)
    for note, cause in zip(
        report.first_rejects, ("`car_id`", "`info`", "`properties`", "broken JSON", "other text"), strict=True
    ):
        assert cause in note.cause


def test_a_first_import_trains_once_it_has_a_full_sample_and_names_the_rest(tazzz, db, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "MAX_ROWS", 10)
    for number in range(10, 22):
        (tmp_path / f"{number}.json").write_text(json.dumps(dongchedi_reply(number)))
    outcome = tazzz("configs", "import", *sorted(tmp_path.glob("??.json")))
    assert value(db, "SELECT count(slim_dictionary) FROM car_configurations") == 2
    assert "10 slim sheets" in outcome.err
    assert "10 slim sheets" in tazzz("configs", "report").err


def test_a_damaged_slim_form_stops_no_import(db, tmp_path):
    store(db, new_sheet(7))
    db.execute("UPDATE car_configurations SET slim_zstd = 'x'")
    report = import_replies(db, tmp_path, dongchedi_reply(7), dongchedi_reply(8))
    assert (report.created, "damaged" in report.first_rejects[0].cause) == (1, True)
    assert value(db, "SELECT count(*) FROM configuration_figures") == 2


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
