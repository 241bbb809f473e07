import pytest

from tazzz_assets.configurations.diet import lz4
from tests.fixtures.cars import value
from tests.fixtures.sheets import store_legacy, text_rows

METHODS = "SELECT array_agg(DISTINCT pg_column_compression(properties_json_ru)) FROM car_configurations"
DEFAULTS = """SELECT array_agg(setconfig) FROM pg_db_role_setting
    WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())"""


def test_old_values_are_really_recompressed_and_the_step_can_be_undone(tazzz, db):
    if not lz4.has_lz4(db):
        pytest.skip("this Postgres has no lz4")
    db.execute("SET default_toast_compression = pglz")
    sheets = store_legacy(db, 5, lines=100)
    estimate = tazzz("configs", "lz4", "--dry-run", "--json").json
    assert estimate["sample_stored_bytes"] == estimate["sample_pglz_bytes"] != estimate["sample_lz4_bytes"]
    assert (tazzz("configs", "lz4").status, value(db, METHODS)) == (2, ["pglz"])
    done = tazzz("configs", "lz4", "--yes", "--json").json
    assert done["after_bytes"] == value(db, "SELECT pg_total_relation_size('car_configurations')")
    assert (done["rewritten_rows"], value(db, METHODS)) == (5, ["lz4"])
    assert value(db, DEFAULTS) == [["default_toast_compression=lz4"]]
    assert tazzz("configs", "lz4", "--yes", "--json").json["rewritten_rows"] == 0
    tazzz("configs", "lz4", "--undo", "--yes")
    assert (value(db, METHODS), value(db, DEFAULTS), text_rows(db)) == (["pglz"], None, sheets)


def test_a_server_without_lz4_skips_the_step_and_says_so(tazzz, db, monkeypatch):
    monkeypatch.setitem(lz4.QUERIES, "has_lz4", "SELECT WHERE false")
    outcome = tazzz("configs", "lz4", "--yes")
    assert (outcome.status, "without lz4" in outcome.out, value(db, DEFAULTS)) == (0, True, None)
