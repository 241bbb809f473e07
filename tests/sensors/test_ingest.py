import dagster as dg
import pytest

from tazzz_assets.ingest.importer import import_paths
from tazzz_assets.platforms.tazzz import TazzzAdapter
from tests.fixtures.cars import save_many, stored_card, value


def write_cars(path, *numbers):
    path.write_text("id,make,year\n" + "".join(f"{number},Kia,2020\n" for number in numbers))
    return path


def test_dropped_files_make_one_run_and_an_empty_inbox_none(dagster, db):
    dagster.settings = dagster.settings.model_copy(update={"inbox_quiet_seconds": 0})
    assert not dagster.tick("inbox_has_files").run_requests
    for number in range(3):
        write_cars(dagster.settings.home / "inbox" / f"{number}.csv", number)
    assert len(dagster.tick("inbox_has_files").run_requests) == 1
    result = dagster.run("import_inbox")
    (output,) = (event.step_output_data for event in result.all_events if event.is_successful_output)
    assert (output.metadata["done_files"].value, output.metadata["created"].value) == (3, 3)
    assert not dagster.tick("inbox_has_files").run_requests


@pytest.mark.parametrize("statuses", [["STARTED"], ["FAILURE", "FAILURE"]])
def test_inbox_runs_neither_pile_up_nor_fail_in_a_tight_loop(dagster, statuses):
    dagster.settings = dagster.settings.model_copy(update={"inbox_quiet_seconds": 0})
    dagster.tick("inbox_has_files")
    write_cars(dagster.settings.home / "inbox" / "cars.csv", 1)
    for status in statuses:
        dagster.add_run("import_inbox", dg.DagsterRunStatus[status])
    assert not dagster.tick("inbox_has_files").run_requests


def test_a_new_adapter_version_starts_one_reparse(dagster, db, tmp_path, monkeypatch):
    import_paths(db, [write_cars(tmp_path / "cars.csv", 1)])
    db.execute("UPDATE parsed_cars SET year = NULL")
    assert not dagster.tick("adapters_changed").run_requests
    monkeypatch.setattr(TazzzAdapter, "version", TazzzAdapter.version + 1)
    assert dagster.tick("adapters_changed").run_requests
    dagster.run("reparse_outdated_cars")
    assert stored_card(db)["year"] == 2020
    assert not dagster.tick("adapters_changed").run_requests
    db.execute("UPDATE parsed_cars SET year = 1999")
    dagster.run("reparse_cars", read_records_again={"car_ids": [1]})
    assert stored_card(db)["year"] == 2020


def test_a_complete_import_runs_as_a_job_and_its_refusal_fails_the_run(dagster, db, tmp_path):
    import_paths(db, [write_cars(tmp_path / "cars.csv", 1, 2)], source="north")
    config = {"paths": [str(write_cars(tmp_path / "cars.csv", 2))], "source": "north", "complete": True}
    with pytest.raises(dg.Failure, match="1 of the 2 active cars"):
        dagster.run("import_listings", parsed_cars=config)
    dagster.run("import_listings", parsed_cars=config | {"max_retired_share": 0.5})
    assert stored_card(db)["status"] == "removed"


def test_a_status_change_runs_as_a_job(dagster, db):
    save_many(db, 2)
    dagster.run("set_car_status", write_status={"car_ids": [1], "status": "sold"})
    assert (stored_card(db)["status"], value(db, "SELECT status FROM parsed_cars WHERE id = 2")) == (
        "sold",
        "active",
    )


def test_the_import_job_takes_a_source_a_currency_and_a_country(dagster, db, tmp_path):
    (tmp_path / "cars.csv").write_text("id,make,price\n1,Ford,4700\n")
    given = {"source": "north", "currency": "EUR", "country": "DE", "complete": True}
    dagster.run("import_listings", parsed_cars={"paths": [str(tmp_path / "cars.csv")], **given})
    stored = db.execute("SELECT source_name, price_currency, country FROM parsed_cars").fetchall()
    assert stored == [("north", "EUR", "DE")]
