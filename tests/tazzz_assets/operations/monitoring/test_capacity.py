import shutil

import pytest

from resources.capacity import Capacity
from resources.files.disk import MB
from resources.settings import Settings
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.operations.monitoring.capacity import measure_car_growth, measure_memory, measure_storage
from tazzz_assets.search.sessions.creation import PlatformPlan, create_session
from tazzz_assets.search.work.admission import admit_searches
from tests.fixtures.cars import save_many

POINTS = (
    "INSERT INTO admin_metric_points SELECT now() - make_interval(days => age), %s, 1e12 - age * %s::float8"
    " FROM generate_series(0, 10) AS age"
)


@pytest.mark.parametrize(("available_mb", "fitting"), [(3000, 6), (700, 4)])
def test_as_many_searches_fit_as_admission_starts(db, monkeypatch, available_mb, fitting):
    monkeypatch.setenv("TAZZZ_SEARCH_WEIGHT_ENCAR_MB", "100")
    settings = Settings(_env_file=None)
    capacity = Capacity(3000, available_mb, reserve_mb=2350, min_available_mb=256)
    for year in range(2000, 2008):
        with db.transaction():
            create_session(db, settings, CarFilter(year_min=year), [PlatformPlan("encar", "fanout")])

    before = measure_memory(db, settings, capacity)
    with db.transaction():
        admitted = admit_searches(db, settings, capacity)
    after = measure_memory(db, settings, capacity)

    assert before.searches_that_fit_by_platform["encar"] == len(admitted) == fitting
    assert (after.searches_running, after.searches_mb, after.suggested_reserve_mb) == (
        fitting,
        fitting * 100,
        None,
    )


@pytest.mark.parametrize(("others_mb", "advice"), [(1000, (1280, True)), (1800, (2304, False))])
def test_the_reserve_can_drop_when_others_leave_room(db, others_mb, advice):
    memory = measure_memory(db, Settings(_env_file=None), Capacity(7936, 7936 - others_mb, 2048, 256))

    assert (memory.suggested_reserve_mb, memory.can_reserve_drop) == advice


def test_growth_needs_a_week_passes_over_a_bulk_load_and_prefers_the_monitor(db):
    save_many(db, 40)
    assert measure_car_growth(db, 40).cars_per_day is None
    db.execute("UPDATE parsed_cars SET first_seen_at = now() - make_interval(days => id::int) WHERE id <= 11")
    assert measure_car_growth(db, 40).cars_per_day == 1
    db.execute(POINTS, ["cars", 3])
    assert measure_car_growth(db, 40).cars_per_day == 3


def test_disk_and_cache_last_their_room_over_their_growth(db, tmp_path, monkeypatch):
    save_many(db, 10)
    db.execute(POINTS, ["cars", 1])
    db.execute(POINTS, ["disk_used_bytes", 100 * MB])
    usage = shutil.disk_usage(tmp_path)._replace(free=(1024 + 2000) * MB)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)

    storage = measure_storage(
        db, Settings(_env_file=None, database_volume=tmp_path), Capacity(8000, 50, 0, 0)
    )

    assert (storage.disk_growth_mb_per_day, storage.disk_days_left) == (100, 20)
    # A tenth more a day, of under 1 MB.
    assert storage.cache_days_left > (storage.cache_mb - 1) * 10 / (storage.hot_data_mb + 1)


def test_the_command_says_what_it_cannot_know(tazzz):
    shown, figures = tazzz("host", "capacity").out, tazzz("host", "capacity", "--json").json

    assert "too little history" in shown
    assert "TAZZZ_DATABASE_VOLUME" in shown
    assert (figures["budget_mb"], figures["disk_days_left"]) == (
        figures["total_mb"] - figures["reserve_mb"],
        None,
    )
