import dagster as dg
from dagster import DagsterRunStatus

from infra.dagster.definitions import defs
from infra.dagster.instance import max_queued_runs
from resources.compression import compress, decompress
from resources.dagster import KIND_TAG
from tazzz_assets.cards.assets import ID_RANGES, card_projections
from tazzz_assets.cards.verify import checks
from tests.fixtures.cars import save_many, value
from tests.fixtures.faults import fall_behind


def faulty_by_check(dagster):
    evaluations = dagster.run("check_cards").get_asset_check_evaluations()
    assert [each.asset_key.path for each in evaluations] == [["card_projections"]] * 4
    return {
        each.check_name: each.metadata["first_faulty_ids"].value for each in evaluations if not each.passed
    }


def test_each_check_finds_its_fault_and_a_change_on_its_way_is_none(dagster, db):
    save_many(db, 7)
    fall_behind(db, 1)
    db.execute("INSERT INTO parsed_cars (platform, source_id) VALUES ('drom', 'new')")
    assert faulty_by_check(dagster) == {}
    db.execute("UPDATE card_rebuild_outbox SET queued_at = now() - interval '6 minutes' WHERE car_id = 1")
    db.execute("DELETE FROM card_projections WHERE car_id = 2")
    db.execute("UPDATE card_projections SET builder_version = 0 WHERE car_id = 3")
    db.execute("UPDATE card_projections SET card_full = 'junk' WHERE car_id = 4")
    db.execute("""UPDATE card_projections SET card_feed = '{"city": "서울"}' WHERE car_id = 5""")
    db.execute("UPDATE card_projections SET card_full = %s WHERE car_id = 6", [compress('"北京"'.encode())])
    expected = {"coverage": [2], "freshness": [1, 3], "parity": [4, 5, 6], "foreign_script": [5, 6]}
    assert faulty_by_check(dagster) == expected


def test_a_partition_materialised_from_the_assets_page_is_checked_too(dagster, db):
    save_many(db, 1)
    dagster.instance.add_dynamic_partitions(ID_RANGES, ["0000000-0019999"])
    result = dagster.definitions.resolve_implicit_global_asset_job_def().execute_in_process(
        instance=dagster.instance, partition_key="0000000-0019999", asset_selection=[card_projections.key]
    )
    assert [each.passed for each in result.get_asset_check_evaluations()] == [True] * 4


def test_the_sample_is_bounded_and_holds_the_last_changed_cars(db, monkeypatch):
    save_many(db, 30)
    db.execute("UPDATE card_projections SET card_feed = '{}' WHERE rev = (SELECT max(rev) FROM parsed_cars)")
    monkeypatch.setattr(checks, "SAMPLE_CARDS", 1)
    verdict = checks.check_parity(db)
    assert (verdict.checked <= 2, verdict.faulty) == (True, 1)


def test_the_checks_run_only_after_a_change(dagster, db):
    def write(statement):
        db.execute(statement)
        db.execute("SELECT pg_stat_force_next_flush()")

    save_many(db, 1)
    for change in ("SELECT", "UPDATE card_projections SET card_feed = '{}'", "TRUNCATE card_projections"):
        write(change)
        (request,) = dagster.scheduled_runs("hourly_card_checks")
        dagster.instance.add_run_tags(dagster.add_run("check_cards", DagsterRunStatus.SUCCESS), request.tags)
        assert not dagster.scheduled_runs("hourly_card_checks")


def test_no_schedule_starts_a_run_on_an_empty_system(dagster):
    daily = ("daily_pruning", "daily_photo_check")
    for name in ("weekly_reconcile", "hourly_card_checks", "hourly_catalog_pruning", *daily):
        assert defs.resolve_schedule_def(name).default_status is dg.DefaultScheduleStatus.RUNNING
        assert not dagster.scheduled_runs(name)


def test_the_weekly_reconcile_does_not_pile_up(dagster, db):
    save_many(db, 1)
    assert dagster.scheduled_runs("weekly_reconcile")
    dagster.add_run("verify_cards", DagsterRunStatus.STARTED)
    assert not dagster.scheduled_runs("weekly_reconcile")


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
        dagster.run("prune_old_data", delete_old_data={"older_than_days": 0, **given})
        assert value(db, "SELECT count(*) FROM parsed_cars") == cars_left


def test_the_compacting_job_recompresses_a_plain_card(dagster, db):
    save_many(db, 1)
    frame = value(db, "SELECT card_full FROM card_projections")
    db.execute("UPDATE card_projections SET card_full = %s", [compress(decompress(frame))])
    dagster.run("compact_storage")
    assert value(db, "SELECT card_full FROM card_projections") == frame


def test_a_run_of_every_kind_and_a_backfill_from_the_ui_leave_the_drain_its_place():
    kinds = {job.run_tags.get(KIND_TAG) for job in defs.resolve_all_job_defs()} - {None}
    assert max_queued_runs() > len(kinds)
