import json

from tests.fixtures.cars import save, stored_card
from tests.fixtures.sheets import advert, dongchedi_reply


def test_dagster_imports_sheets_reads_those_of_sql_and_serves_a_later_car(dagster, db, tmp_path):
    (tmp_path / "sheet.json").write_text(json.dumps(dongchedi_reply(7)))
    dagster.run("import_configurations", car_configurations={"paths": [str(tmp_path / "sheet.json")]})
    assert not dagster.tick("sheets_changed").run_requests
    typed = json.dumps(dongchedi_reply(8)["car_info"][0])
    db.execute(
        "INSERT INTO car_configurations (config_car_id, config_json) VALUES (8, %s), (9, '{')", [typed]
    )
    assert dagster.tick("sheets_changed").run_requests
    dagster.run("read_sheet_figures")
    assert not dagster.tick("sheets_changed").run_requests

    save(db, advert(1), advert(2, config_car_id=8))
    assert [stored_card(db, each)["displacement_cc"] for each in (1, 2)] == [1498, 1498]
