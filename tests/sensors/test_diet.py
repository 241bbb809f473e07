from tazzz_assets.configurations.diet.assets import ID_RANGES
from tests.fixtures.stored_sheets import new_sheet, store, store_legacy, text_rows


def test_a_partition_slims_its_range_and_shows_the_report_and_the_jobs_lead_back(dagster, db, tmp_path):
    sheets = store_legacy(db, 2)
    db.execute("ALTER TABLE car_configurations ALTER id RESTART 4000")
    store(db, far := new_sheet(3), legacy=True)
    tick = dagster.tick("configuration_ranges")
    keys = tick.dynamic_partitions_requests[0].partition_keys
    assert (keys, tick.run_requests) == (["0000000-0001999", "0004000-0005999"], [])
    dagster.instance.add_dynamic_partitions(ID_RANGES, keys)

    dry = dagster.run("diet_configurations", keys[0], slim_configurations={"dry_run": True})
    assert (dry.get_asset_materialization_events(), text_rows(db)) == ([], [*sheets, far])
    (event,) = dagster.run("diet_configurations", keys[0]).asset_materializations_for_node(
        "slim_configurations"
    )
    shown = {name: each.value for name, each in event.metadata.items()}
    assert (shown["slimmed"], shown["rows"], shown["text_rows"]) == (2, 3, 1)
    assert shown.keys() >= {
        "total_bytes",
        "archive_bytes",
        "before_bytes",
        "database_share_pct",
        "cache_hit_pct",
    }

    for job in ("return_configuration_space", "inventory_configurations", "recompress_configurations"):
        assert dagster.run(job).get_asset_observation_events()
    file = str(tmp_path / "archive.zip")
    dagster.run("move_configuration_archive", move_archive={"direction": "out", "file": file})
    dagster.run("drop_configuration_archive", delete_archive={"is_confirmed": True})
    dagster.run("move_configuration_archive", move_archive={"direction": "in", "file": file})
    dagster.run("restore_configurations")
    assert text_rows(db) == [*sheets, far]
