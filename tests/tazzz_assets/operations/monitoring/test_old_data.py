import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from resources.settings import Settings
from tazzz_assets.audience.changes.feed import decode_feed_cursor, read_feed
from tazzz_assets.ingest.inbox_folder import Claim, Inbox, OutcomeFolder
from tazzz_assets.operations.monitoring import old_data
from tazzz_assets.operations.monitoring.old_data import cutoff_of, prune_gone_cars
from tazzz_assets.operations.monitoring.pruning import prune_history
from tests.fixtures.cars import mirror, photos_in, save_many, unthrottled, value
from tests.fixtures.news import add_post, add_source
from tests.fixtures.processes import eventually
from tests.fixtures.sheets import new_sheet, store

LONG_AGO = (1e9, 1e9)
CAR_IDS = "SELECT array_agg(id ORDER BY id) FROM parsed_cars"


@pytest.fixture
def settings(tmp_path):
    return Settings(_env_file=None, home=tmp_path / "home")


def retire_long_ago(db, *car_ids):
    db.execute(
        "UPDATE parsed_cars SET status = 'removed', last_seen_at = '2020-01-01' WHERE id = ANY(%s)",
        [list(car_ids)],
    )
    db.execute("UPDATE gone_cars SET gone_at = '2020-01-01' WHERE car_id = ANY(%s)", [list(car_ids)])


def put_away(settings, folder, batch):
    """Moves a file out of the inbox. Its own time is old, as that of one that was copied in."""
    inbox = Inbox(settings)
    (inbox.path / "cars.csv").write_text("make\nKia\n")
    os.utime(inbox.path / "cars.csv", LONG_AGO)
    return inbox.put_away(
        Claim(inbox.path, (inbox.path / "cars.csv").relative_to(inbox.path)), folder, batch, ""
    )


def test_status_shows_each_size_and_only_the_command_prunes_by_age(tazzz, db, settings, tmp_path):
    save_many(db, 2)
    retire_long_ago(db, 1)
    photo_bytes = mirror(db, settings.home, 1, "a").stat().st_size
    source_id = add_source(db)
    add_post(db, source_id, "old", collected_at="2020-01-01")
    add_post(db, source_id, "new")
    db.execute("""
        INSERT INTO imports (source, started_at) VALUES ('old', '2020-01-01'), ('new', now());
        INSERT INTO import_rejects (fingerprint, import_id, file, cause, raw)
        SELECT source::bytea, id, source, '', '' FROM imports
    """)
    recent = [put_away(settings, folder, "new") for folder in OutcomeFolder]
    for folder in OutcomeFolder:
        put_away(settings, folder, "old")
    outside = tmp_path / "outside" / "mine.csv"
    outside.parent.mkdir()
    outside.touch()
    (settings.home / "inbox/done/old-link").symlink_to(outside.parent)
    for path in settings.home.glob("inbox/*/old*"):
        os.utime(path, LONG_AGO, follow_symlinks=False)

    def counts():
        return {name: size["count"] for name, size in tazzz("status", "--json").json["stored"].items()}

    old = {"posts": 1, "rejected_rows": 1, "gone_cars": 1, "photos": 1}
    old |= {"inbox_done": 3, "inbox_skipped": 2, "inbox_failed": 2}
    left = old | {"gone_cars": 0, "photos": 0, "inbox_done": 2}
    prune_history(unthrottled(db), settings)
    assert tazzz("prune", "--older-than", 90, "--dry-run", "--json").json == old | {"dry_run": True}
    refused = tazzz("prune", "--older-than", 90, typed="n\n")
    assert (refused.status, "gone cars 1, photos 1" in refused.err) == (2, True)
    assert counts() == {name: old[name] + left[name] for name in old}
    stored = tazzz("status", "--json").json["stored"]
    assert all(size["bytes"] for size in stored.values())
    assert stored["photos"] == {"count": 1, "bytes": photo_bytes, "is_estimate": False}
    assert "STORED posts: 2, " in tazzz("status").out

    only_failed = tazzz("prune", "failed", "--older-than", 90, "--json", typed="y\n").json
    assert only_failed == {"inbox_failed": 2, "dry_run": False}
    assert tazzz("prune", "--older-than", 90, "--yes", "--json").json == old | {
        "inbox_failed": 0,
        "dry_run": False,
    }
    assert counts() == left
    assert all(path.exists() for path in (*recent, outside))
    assert tazzz("prune", "--older-than", 90).status == 0, "with nothing to delete it asks nothing"


@pytest.mark.parametrize(
    "arguments", [[], ["--older-than=-1"], ["--older-than=99999999999"], ["x", "--older-than=1"]]
)
def test_a_wrong_age_or_kind_is_refused(tazzz, arguments):
    assert tazzz("prune", *arguments, "--yes").status == 2


def test_a_long_gone_car_goes_with_what_is_its_alone(db, settings):
    pruned, favorite, own, gone_today, still_listed, returned, active = range(1, 8)
    save_many(db, 7, raw=b"record", config_car_id=1)
    store(db, new_sheet(1))
    cursor = decode_feed_cursor(read_feed(db, None, 100).next_cursor)
    retire_long_ago(db, pruned, favorite, own, still_listed, returned)
    db.execute(
        "UPDATE parsed_cars SET last_seen_at = '2020-01-01' WHERE id IN (%s, %s)", [gone_today, active]
    )
    db.execute("UPDATE parsed_cars SET status = 'sold' WHERE id = %s", [gone_today])
    db.execute("UPDATE parsed_cars SET last_seen_at = now() WHERE id = %s", [still_listed])
    db.execute("UPDATE parsed_cars SET status = 'active' WHERE id = %s", [returned])
    db.execute("INSERT INTO visitor_favorites VALUES ('anna', %s)", [favorite])
    db.execute("INSERT INTO visitor_views VALUES ('anna', %s)", [pruned])
    db.execute("INSERT INTO visitor_listings (car_id, visitor_id, facts) VALUES (%s, 'anna', '{}')", [own])
    shown = [(pruned, "its own"), (pruned, "shared"), (active, "shared"), (favorite, "favorite")]
    files = {label: mirror(db, settings.home, car_id, label) for car_id, label in shown}
    files |= {label: mirror(db, settings.home, 0, label) for label in ("old stray", "just fetched")}
    for label in ("shared", "favorite", "old stray"):
        os.utime(files[label], LONG_AGO)
    changes = read_feed(db, cursor, 100).items

    assert prune_gone_cars(unthrottled(db, batch_rows=2), settings, cutoff_of(90)) == (1, 2)
    assert value(db, CAR_IDS) == list(range(2, 8))
    assert {label for label, path in files.items() if path.exists()} == {
        "shared",
        "favorite",
        "just fetched",
    }
    for table in ("raw_payloads", "price_history", "card_projections"):
        assert value(db, f"SELECT min(car_id) FROM {table}") == 2
    assert read_feed(db, cursor, 100).items == changes
    assert (pruned, "removed") in [(each.car_id, each.kind) for each in changes]
    assert value(db, "SELECT count(*) FROM car_configurations") == 1


def test_a_car_that_becomes_a_favourite_during_the_pruning_stays_with_its_photo(db, other_db, settings):
    save_many(db, 1)
    retire_long_ago(db, 1)
    photo = mirror(db, settings.home, 1, "a")
    with ThreadPoolExecutor(1) as pool:
        with other_db.transaction():
            other_db.execute("INSERT INTO visitor_favorites VALUES ('anna', 1)")
            pruning = pool.submit(prune_gone_cars, unthrottled(db), settings, cutoff_of(90))
            eventually(lambda: value(other_db, "SELECT pg_blocking_pids(%s)", db.info.backend_pid))
        assert pruning.result() == (0, 0)
    assert photos_in(settings.home) == [photo.name]


def test_a_large_folder_is_measured_by_a_sample(tmp_path, monkeypatch):
    for number in range(200):
        (tmp_path / str(number % 20)).mkdir(exist_ok=True)
        (tmp_path / str(number % 20) / str(number)).write_bytes(bytes(10))
    assert old_data.folder_size(tmp_path) == old_data.StoredSize(200, 2000)
    monkeypatch.setattr(old_data, "SAMPLED_ENTRIES", 25)
    assert old_data.folder_size(tmp_path) == old_data.StoredSize(200, 2000, is_estimate=True)
