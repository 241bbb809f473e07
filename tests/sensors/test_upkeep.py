import dagster as dg
import pytest

from infra.dagster.definitions import defs
from resources.compression import compress, decompress
from resources.settings import Settings
from tazzz_assets.audience.changes.alerts import create_alert
from tazzz_assets.audience.changes.keys import create_key, read_keys
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.cards.store.repricing import reprice_with
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.enrichment.registry import ENRICHERS
from tazzz_assets.enrichment.runner import run_enricher
from tazzz_assets.enrichment.translation.retranslation import retranslate_cars
from tazzz_assets.listings.change_log import number_backlog
from tazzz_assets.vehicles import table
from tests.fixtures.cars import listing, save, save_many, unthrottled, value
from tests.fixtures.dagster import materialised
from tests.fixtures.market import add_car

pytestmark = pytest.mark.slow


def test_no_schedule_starts_a_run_on_an_empty_system(dagster):
    daily = ("daily_pruning", "daily_photo_check")
    for name in ("weekly_reconcile", "hourly_card_checks", "hourly_catalog_pruning", *daily):
        assert defs.resolve_schedule_def(name).default_status is dg.DefaultScheduleStatus.RUNNING
        assert not dagster.scheduled_runs(name)


def test_the_catalogs_log_is_pruned_once_it_is_old(dagster, db):
    save_many(db, 1)
    for _ in range(2):
        assert dagster.scheduled_runs("hourly_catalog_pruning")
        dagster.run("prune_catalog_changes")
        db.execute("UPDATE catalog_pruning SET noted_at = noted_at - interval '1 hour'")
    assert not dagster.scheduled_runs("hourly_catalog_pruning")


def test_old_imports_go_with_their_rejects_only_at_an_age_that_is_set(dagster, db):
    db.execute(
        "INSERT INTO imports (source, started_at)"
        " VALUES ('old', now() - interval '366 days'), ('kept', now() - interval '364 days')"
    )
    db.execute(
        "INSERT INTO import_rejects (fingerprint, import_id, file, cause, raw)"
        " SELECT source::bytea, id, source, '', '' FROM imports"
    )
    assert not dagster.scheduled_runs("daily_pruning")
    dagster.settings = dagster.settings.model_copy(update={"keep_imports_days": 365})
    assert dagster.scheduled_runs("daily_pruning")
    dagster.run("prune_history")
    assert value(db, "SELECT array_agg(source) FROM imports") == ["kept"]
    assert value(db, "SELECT array_agg(file) FROM import_rejects") == ["kept"]
    assert not dagster.scheduled_runs("daily_pruning")


def test_the_pruning_job_counts_or_deletes_the_kinds_that_it_is_given(dagster, db):
    save_many(db, 2)
    db.execute("UPDATE parsed_cars SET status = 'sold' WHERE id = 1")
    for given, cars_left in (({"dry_run": True}, 2), ({"kinds": ["posts"]}, 2), ({}, 1)):
        result = dagster.run("prune_old_data", delete_old_data={"older_than_days": 0, **given})
        assert ("parsed_cars" in materialised(result)) == (cars_left == 1)
        assert value(db, "SELECT count(*) FROM parsed_cars") == cars_left


def test_the_compacting_job_recompresses_a_plain_card(dagster, db):
    save_many(db, 1)
    frame = value(db, "SELECT card_full FROM card_projections")
    db.execute("UPDATE card_projections SET card_full = %s", [compress(decompress(frame))])
    dagster.run("compact_storage")
    assert value(db, "SELECT card_full FROM card_projections") == frame


def test_a_run_starts_only_for_changes_that_an_alert_has_to_read(dagster, db):
    def requested():
        return len(dagster.tick("alerts_are_behind").run_requests)

    save_many(db, 2)
    assert (requested(), value(db, "SELECT count(*) FROM unnumbered_changes")) == (0, 2)
    number_backlog(db)
    with db.transaction():
        for visitor in ("broken", "anna"):
            create_alert(db, visitor, None, CarFilter(make=("Hyundai",)), max_alerts=1)
    db.execute("""UPDATE visitor_alerts SET filters = '{"fuel": 1}' WHERE visitor_id = 'broken'""")
    db.execute("UPDATE parsed_cars SET description_ru = 'Без сколов'")
    assert requested() == 0
    save(db, listing(3))
    queued = dagster.add_run("collect_alert_matches", dg.DagsterRunStatus.NOT_STARTED)
    assert requested() == 0
    dagster.instance.delete_run(queued)
    assert requested() == 1
    dagster.run("collect_alert_matches")
    assert db.execute("SELECT alert_id, car_id FROM visitor_alert_matches").fetchall() == [(2, 3)]
    assert (requested(), value(db, "SELECT count(*) FROM car_change_facts")) == (0, 0)


def test_catching_up_is_ended_by_one_run_once_nothing_is_left_to_do(dagster, db):
    settings = Settings(_env_file=None)
    save_many(db, 1)
    db.execute("INSERT INTO catching_up VALUES (1)")
    assert not dagster.tick("cars_have_caught_up").run_requests
    retranslate_cars(unthrottled(db))
    reprice_with(unthrottled(db), settings)
    for enricher in 2 * [each for each in ENRICHERS if not each.is_slow]:
        run_enricher(unthrottled(db), enricher, settings)
        drain_outbox(db)
    assert dagster.tick("cars_have_caught_up").run_requests
    dagster.run("end_catching_up")
    assert value(db, "SELECT count(*) FROM catching_up") == 0
    assert not dagster.tick("cars_have_caught_up").run_requests


def test_the_log_is_pruned_once_and_then_left_alone(dagster, db):
    def requested():
        return len(dagster.scheduled_runs("daily_change_pruning"))

    save_many(db, 3)
    number_backlog(db)
    assert requested() == 0
    db.execute("UPDATE car_changes SET numbered_at = now() - interval '15 days'")
    assert requested() == 1
    dagster.run("prune_change_log")
    assert (requested(), db.execute("SELECT position FROM car_changes").fetchall()) == (0, [(3,)])


def test_a_job_revokes_a_key(dagster, db):
    create_key(db, "partner")
    dagster.run("revoke_developer_key", write_revocation={"name": "partner"})
    assert read_keys(db)[0].revoked_at is not None


def test_a_change_starts_one_run_that_shows_its_tables_and_an_idle_system_none(dagster, db):
    assert not dagster.scheduled_runs("minutely_market_refresh")
    add_car(db)
    (request,) = dagster.scheduled_runs("minutely_market_refresh")
    assert {key.path[0] for key in request.asset_selection} == {"showcase", "popular", "market_prices"}
    result = dagster.run("refresh_market")
    for key in request.asset_selection:
        metadata = result.asset_materializations_for_node(key.path[0])[0].metadata
        assert metadata["dagster/row_count"].value == 1
        assert metadata["dagster/column_schema"].schema.columns
        assert metadata["preview"].records[0].data["model"] == "Rio"
        assert dg.AssetKey("parsed_cars") in dagster.definitions.resolve_asset_graph().get(key).parent_keys
    assert not dagster.scheduled_runs("minutely_market_refresh")
    add_car(db)
    dagster.add_run("refresh_market", dg.DagsterRunStatus.STARTED)
    assert not dagster.scheduled_runs("minutely_market_refresh")


def test_the_command_does_the_jobs_work(dagster, db, tazzz):
    assert dagster.run("refresh_market").success
    add_car(db)
    assert tazzz("market", "refresh", "--json").json["market_prices"] == 1
    assert not dagster.scheduled_runs("minutely_market_refresh")


def test_the_job_exports_into_the_home(dagster, db, tmp_path):
    save(db, listing(1), listing(2, year=2015))
    request = {"path": "old.csv", "filters": {"year_max": "2020"}, "locale": "RU"}
    dagster.run("export_cars", write_export=request)
    lines = (tmp_path / "exports" / "old.csv").read_text("utf-8-sig").splitlines()
    assert [line.partition(";")[0] for line in lines] == ["id", "2"]


def test_the_export_job_knows_an_operators_vehicles(dagster, db, tazzz, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "_in_force", ("", None))
    save(db, listing(make_original="Acme", model_original="Comet"))
    (tmp_path / "acme.txt").write_text("make Acme\nmodel Comet | sedan C | звезда\n")
    assert tazzz("vehicles", "import", str(tmp_path / "acme.txt")).status == 0
    dagster.run("export_cars", write_export={"path": "comets.csv", "filters": {"model": "звезда"}})
    assert "Comet" in (tmp_path / "exports" / "comets.csv").read_text()


def test_the_schedule_observes_three_assets_and_their_checks_warn(dagster, db, tmp_path):
    def failed_checks(**changes):
        dagster.settings = dagster.settings.model_copy(update={"database_volume": tmp_path, **changes})
        evaluations = dagster.run("observe_host").get_asset_check_evaluations()
        assert len(evaluations) == 3
        return {each.check_name for each in evaluations if not each.passed}

    assert not dagster.scheduled_runs("host_observation")
    save_many(db, 2)
    assert dagster.scheduled_runs("host_observation")
    assert failed_checks(min_free_disk_mb=0, wanted_searches=0) == set()
    assert failed_checks(min_free_disk_mb=10**12, wanted_searches=10**6) == {"disk_lasts", "searches_fit"}
    latest = dagster.instance.fetch_observations(dg.AssetKey(["host", "database_size"]), limit=1).records[0]
    assert latest.asset_observation.metadata["cars"].value == 2
    assert value(db, "SELECT count(*) FROM admin_metric_points WHERE name = 'disk_used_bytes'") == 1
