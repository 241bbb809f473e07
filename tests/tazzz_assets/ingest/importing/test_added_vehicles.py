import pytest

from resources.db.batches import commit_batch
from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.importing.options import checked_options
from tazzz_assets.ingest.reparse import reparse_cars
from tazzz_assets.ingest.reports.dry_run import preview_files
from tazzz_assets.vehicles import table
from tazzz_assets.vehicles.store import store_file
from tests.fixtures.cars import unthrottled
from tests.fixtures.tables import cars, write_table


@pytest.fixture
def add_make(db, monkeypatch):
    monkeypatch.setattr(table, "_in_force", ("", None))
    file = table.VehicleFile("acme.txt", "make Acme Motors\nmodel Comet | sedan C\n")
    return lambda: commit_batch(db, lambda: store_file(db, file))


@pytest.fixture
def titled(tmp_path):
    return write_table(tmp_path / "cars.csv", "Acme Motors Comet,2024,900000", header="name,year,price_rub")


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_title_may_name_an_added_make(db, add_make, titled, workers):
    assert import_paths(db, [titled]).skipped_files == 1
    add_make()
    import_paths(db, [titled], workers=workers)
    assert cars(db, "make, model") == [("Acme Motors", "Comet")]

    table._in_force = "", None  # Another process has read no table yet.
    assert reparse_cars(unthrottled(db)).unchanged == 1


def test_a_dry_run_knows_an_added_make(db, add_make, titled):
    add_make()
    assert preview_files(db, [titled], checked_options(None, None, None, None, None)).records == 1


def test_a_row_without_an_id_stays_its_car_when_its_make_is_added(db, add_make, tmp_path):
    path = write_table(tmp_path / "cars.csv", "Acme Motors Comet,2024,900000", header="make,year,price_rub")
    import_paths(db, [path])
    add_make()
    import_paths(db, [path])
    assert cars(db, "make, model") == [("Acme Motors", "Comet")]
