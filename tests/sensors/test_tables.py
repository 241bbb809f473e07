"""Dagster's picture of the tables: what it shows after outside writes, checks, and a full refresh."""

from decimal import Decimal

import dagster as dg
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver, StaleStatus
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from dagster._core.loader import LoadingContextForTest

from infra.database import prepare_connected
from infra.demo.generator.population import generate_cars
from infra.demo.sheets.storing import store_demo_sheets
from resources.dagster import DATA_TIME, ROW_COUNT
from resources.db.batches import BatchRunner, Throttle
from sensors import tables
from tazzz_assets.audience.market.refresh import refresh_market
from tazzz_assets.cards.assets import CAR_ID_RANGES
from tazzz_assets.cards.store.planning import IdRange
from tazzz_assets.cards.verify.reconcile import rebuild_cards
from tazzz_assets.configurations.assets import SHEET_ID_RANGES
from tazzz_assets.operations.readings.tables import FOLLOWED, FollowedTable
from tests.fixtures.cars import listing, save, save_many, value

pytestmark = pytest.mark.slow

CAR_RANGE, SHEET_RANGE = "0000000-0019999", "0000000-0001999"


@pytest.fixture(autouse=True)
def unhurried_ticks(monkeypatch):
    monkeypatch.setattr(tables, "TICK_SECONDS", 600)


def follow(dagster, db):
    """Ticks the sensor, stores its events as the daemon does, and returns the assets that they are of."""
    db.execute("SELECT pg_stat_force_next_flush()")
    events = dagster.tick("tables_are_written").asset_events
    for event in events:
        dagster.instance.report_runless_asset_event(event)
    return {event.asset_key.to_user_string() for event in events}


def shown(dagster, asset):
    entry = dagster.instance.get_latest_materialization_event(dg.AssetKey.from_user_string(asset))
    return {name: each.value for name, each in entry.asset_materialization.metadata.items()}


def materialise(dagster, *assets, **options):
    job = dagster.definitions.resolve_implicit_global_asset_job_def()
    selection = [dg.AssetKey(each) for each in assets]
    return job.execute_in_process(instance=dagster.instance, asset_selection=selection, **options)


def due_jobs(dagster):
    return [request.job_name for request in dagster.tick("checks_are_outdated").run_requests]


def test_the_figures_follow_writers_that_cannot_report(dagster, db):
    prepare_connected(db, dagster.settings)
    save_many(db, 2)
    assert follow(dagster, db) >= {"parsed_cars", "card_projections", "tariffs", "glossary", "vehicles"}
    assert dagster.instance.get_materialized_partitions(dg.AssetKey("card_projections")) == {CAR_RANGE}
    assert shown(dagster, "exchange_rates")[DATA_TIME] == value(
        db,
        "SELECT extract(epoch FROM max(effective_on)::timestamp AT TIME ZONE 'Europe/Moscow')"
        " FROM exchange_rates",
    )
    assert follow(dagster, db) == set()

    save(db, listing(3))
    assert not follow(dagster, db) & {"exchange_rates", "platforms/avito"}
    counts = [
        shown(dagster, each)[ROW_COUNT] for each in ("platforms/encar", "parsed_cars", "card_projections")
    ]
    assert counts == [3, 3, 3]

    db.execute("UPDATE parsed_cars SET status = 'sold' WHERE id = 1")
    follow(dagster, db)
    (last,) = dagster.instance.fetch_observations(dg.AssetKey("parsed_cars"), limit=1).records
    assert last.asset_observation.metadata["active_cars"].value == 2


def test_a_large_table_is_read_seldom_however_often_it_changes(dagster, db, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_PER_PAUSE_SECOND", tables.ROWS_PER_PAUSE_SECOND / 480_000)
    save_many(db, 1)
    assert "parsed_cars" in follow(dagster, db)
    save(db, listing(3))
    assert not follow(dagster, db) & {"parsed_cars", "card_projections"}


def test_a_reading_that_takes_too_long_is_put_off_and_the_others_go_on(dagster, db, monkeypatch):
    prepare_connected(db, dagster.settings)
    slow = FollowedTable("parsed_cars", lambda conn: conn.execute("SELECT pg_sleep(60)"))
    monkeypatch.setattr(
        tables, "FOLLOWED", [slow, *(each for each in FOLLOWED if each.name == "exchange_rates")]
    )
    monkeypatch.setattr(tables, "READ_TIMEOUT", "1s")
    assert [follow(dagster, db), follow(dagster, db)] == [set(), {"exchange_rates"}]


def test_old_checks_are_due_only_if_a_car_was_written_since(dagster, db, monkeypatch):
    monkeypatch.setattr(tables, "MIN_CHECK_PAUSE_SECONDS", 0)
    monkeypatch.setattr(tables, "CARS_PER_CHECK_PAUSE_SECOND", float("inf"))
    monkeypatch.setattr(tables, "MAX_CHECK_AGE_SECONDS", 0)
    save_many(db, 1)
    follow(dagster, db)
    tags = dagster.tick("checks_are_outdated").run_requests[0].tags
    dagster.definitions.resolve_job_def("check_data").execute_in_process(instance=dagster.instance, tags=tags)
    assert "check_data" not in due_jobs(dagster)
    db.execute("UPDATE parsed_cars SET mileage_km = 1")
    follow(dagster, db)
    assert "check_data" in due_jobs(dagster)


def test_checks_are_due_at_start_and_after_a_materialisation_and_judge_the_data(dagster, db, monkeypatch):
    def failed_checks():
        return {
            each.check_name
            for each in dagster.run("check_data").get_asset_check_evaluations()
            if not each.passed
        }

    monkeypatch.setattr(tables, "MIN_CHECK_PAUSE_SECONDS", 0)
    monkeypatch.setattr(tables, "CARS_PER_CHECK_PAUSE_SECOND", float("inf"))
    assert due_jobs(dagster) == []
    save_many(db, 60, power_hp=198)
    follow(dagster, db)
    assert due_jobs(dagster) == ["check_data", "observe_host"]
    planned = dagster.add_run("check_data", dg.DagsterRunStatus.STARTED)
    assert due_jobs(dagster) == ["observe_host"]
    dagster.instance.report_run_canceled(dagster.instance.get_run_by_id(planned))
    assert due_jobs(dagster)[0] == "check_data"
    assert failed_checks() == set()
    assert due_jobs(dagster) == ["observe_host"]

    refresh_market(db)
    save(
        db,
        *(listing(f"cheap-{number}", power_hp=198, price_amount=Decimal(3_000_000)) for number in range(5)),
    )
    save(db, *(listing(f"odd-{number}", year=None, month=None, color="뷁색") for number in range(40)))
    follow(dagster, db)
    assert due_jobs(dagster)[0] == "check_data"
    assert failed_checks() == {"landed_price_share", "untranslated_terms"}
    db.execute("DELETE FROM parsed_cars WHERE year IS NULL")
    assert failed_checks() == {"implausible_prices"}


def test_materialising_everything_needs_no_config_starts_no_diet_and_leaves_nothing_unsynced(dagster, db):
    generate_cars(db, 12, seed=1)
    sheets = store_demo_sheets(db)
    dagster.instance.add_dynamic_partitions(SHEET_ID_RANGES, [SHEET_RANGE])
    graph = dagster.definitions.resolve_asset_graph()
    whole = [key.path[0] for key in graph.materializable_asset_keys if not graph.get(key).is_partitioned]
    materialise(dagster, *whole, "slim_configurations", partition_key=SHEET_RANGE)

    # The UI's backfill gives each partitioned asset runs of its own.
    backfill = PartitionBackfill(
        "all",
        BulkActionStatus.REQUESTED,
        False,
        {},
        0.0,
        asset_selection=list(graph.materializable_asset_keys),
    )
    dagster.instance.add_backfill(backfill)
    materialise(dagster, "slim_configurations", partition_key=SHEET_RANGE, tags={"dagster/backfill": "all"})
    assert value(db, "SELECT count(config_json) FROM car_configurations") == sheets > 0
    assert dagster.instance.get_materialized_partitions(dg.AssetKey("slim_configurations")) == set()

    materialise(dagster, "parsed_cars", "car_configurations", "news_sources")
    dagster.run("generate_synthetic_cars", add_synthetic_cars={"count": 1})
    follow(dagster, db)
    statuses = CachingStaleStatusResolver(dagster.instance, graph, LoadingContextForTest(dagster.instance))
    assert [name for name in whole if statuses.get_status(dg.AssetKey(name)) is StaleStatus.STALE] == []


def test_without_paths_cars_and_sheets_are_only_observed_and_their_dependents_run(dagster, db):
    save_many(db, 2)
    result = materialise(
        dagster, "parsed_cars", "market_prices", "car_configurations", "configuration_figures"
    )

    materialised = {event.asset_key.path[0] for event in result.get_asset_materialization_events()}
    assert materialised >= {"market_prices", "configuration_figures"}
    assert not materialised & {"parsed_cars", "car_configurations"}
    observed = [
        event.asset_observation_data.asset_observation for event in result.get_asset_observation_events()
    ]
    counts = {each.asset_key.path[0]: each.metadata[ROW_COUNT].value for each in observed}
    assert counts == {"parsed_cars": 2, "car_configurations": 0}


def test_the_diet_alone_runs_and_leads_with_its_gain_and_next_step(dagster, db):
    generate_cars(db, 160, seed=1)
    store_demo_sheets(db)
    dagster.instance.add_dynamic_partitions(SHEET_ID_RANGES, [SHEET_RANGE])
    materialise(dagster, "slim_configurations", partition_key=SHEET_RANGE)
    diet = shown(dagster, "slim_configurations")
    assert list(diet)[:4] == ["before_mb", "after_mb", "saved_mb", "next_step"]
    assert diet["after_mb"] < diet["before_mb"] <= diet["on_disk_mb"]
    assert "return_configuration_space" in diet["next_step"]

    (event,) = dagster.run("return_configuration_space").get_asset_observation_events()
    returned = event.asset_observation_data.asset_observation.metadata
    assert returned["on_disk_mb"].value == pytest.approx(diet["after_mb"], abs=0.15)
    assert "return_configuration_space" not in returned["next_step"].value


def test_a_resumed_backfill_says_so_and_counts_the_whole_partition(dagster, db):
    def interrupt(progress):
        raise KeyboardInterrupt

    save_many(db, 5)
    db.execute("DELETE FROM card_projections")
    runner = BatchRunner(db, Throttle(batch_rows=2, max_pause_seconds=0), interrupt)
    with pytest.raises(KeyboardInterrupt):
        rebuild_cards(runner, IdRange.from_key(CAR_RANGE))
    dagster.instance.add_dynamic_partitions(CAR_ID_RANGES, [CAR_RANGE])
    dagster.run("rebuild_cards", CAR_RANGE)
    resumed = shown(dagster, "card_projections")
    assert (resumed["dagster/partition_row_count"], resumed["repaired"]) == (5, 3)
    assert resumed["resumed"] == "After car 2; an earlier run had done 2 cards."
