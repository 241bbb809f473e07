from resources.limiter.once import Once
from resources.limiter.rates import reserve_turn
from resources.settings import Settings
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.history import Report
from tazzz_assets.operations.monitoring.pruning import has_old_history, prune_history
from tests.fixtures.cars import bare, listing, save, unthrottled, value

SETTINGS = Settings(_env_file=None)


def test_results_that_no_car_uses_expire_after_90_days(db):
    used = ["http://127.0.0.1/a", "무사고", "누유 없음", "교환"]
    reports = {"inspection": Report(comment=used[2]), "diagnosis": Report(comment=used[3])}
    save(db, listing(1, photos=used[:1]), listing(2, photos=None, description=used[1], **reports))
    Once(db, "test", "", 1).outcomes([*used, "unused", "recent"], str)
    db.execute("UPDATE call_results SET used_at = now() - interval '89 days'")
    assert not has_old_history(db, SETTINGS)
    db.execute("UPDATE call_results SET used_at = now() - interval '91 days' WHERE result <> 'recent'")
    assert has_old_history(db, SETTINGS)
    assert prune_history(unthrottled(db, batch_rows=1), SETTINGS)["call_results"] == 1
    assert set(value(db, "SELECT array_agg(result) FROM call_results")) == {*used, "recent"}
    assert not has_old_history(db, SETTINGS)


def test_waiting_attachments_idle_limits_and_spent_records_expire(db):
    for age in ("89", "91"):
        save(db, bare(RecordKind.INSPECTION, age, inspection=Report(comment="무사고")))
    db.execute("UPDATE waiting_attachments SET received_at = now() - (source_id || ' days')::interval")
    reserve_turn(db, "busy", 1)
    db.execute("""
        INSERT INTO rate_limits (name, next_turn_at) VALUES ('idle', now() - interval '31 days');
        INSERT INTO imports (source, started_at) VALUES ('without rejects', '2020-01-01');
        INSERT INTO backups (started_at, is_scheduled, path, sha256, deleted_at, error) VALUES
            ('2020-01-01', true, 'kept', 'a', NULL, NULL), ('2020-01-01', true, 'deleted', 'a', now(), NULL),
            ('2020-01-01', true, 'failed', NULL, NULL, 'x'), ('2020-01-01', true, 'last', NULL, NULL, 'x')
    """)
    prune_history(unthrottled(db), SETTINGS)
    assert value(db, "SELECT array_agg(source_id) FROM waiting_attachments") == ["89"]
    assert value(db, "SELECT array_agg(name) FROM rate_limits") == ["busy"]
    assert value(db, "SELECT array_agg(path ORDER BY id) FROM backups") == ["kept", "last"]
    assert value(db, "SELECT count(*) FROM imports") == 0
