from resources.db.leases import hold_lease
from tazzz_assets.enrichment.glossary import Domain, Entry
from tazzz_assets.enrichment.operator_glossary import store_entries
from tests.fixtures.cars import car, listing, queued, save


def test_the_job_imports_and_the_sensor_finishes_only_what_was_left(dagster, db, database_url, tmp_path):
    save(db, listing())
    (tmp_path / "terms.csv").write_text("흰색;Снежный\n")
    dagster.run("import_glossary", load_glossary_file={"path": str(tmp_path / "terms.csv")})
    assert (car(db).color_ru, queued(db)) == ("Снежный", [1])
    assert not dagster.tick("glossary_changed").run_requests

    with hold_lease(database_url, "command", "glossary"), db.transaction():
        store_entries(db, [Entry(Domain.COLOR, "흰색", "Молочный")])
    assert not dagster.tick("glossary_changed").run_requests
    db.execute("UPDATE work_leases SET expires_at = now()")
    assert len(dagster.tick("glossary_changed").run_requests) == 1
    dagster.run("apply_glossary")
    assert car(db).color_ru == "Молочный"
