from resources.db.leases import hold_lease, is_kind_alive, lapsed_seconds
from tests.fixtures.processes import eventually


def test_a_lease_is_renewed_while_held_and_lapses_afterwards(db, database_url):
    with hold_lease(database_url, "run-1", "drain", seconds=1):
        db.execute("UPDATE work_leases SET expires_at = now() - interval '1 minute'")
        eventually(lambda: is_kind_alive(db, "drain"))
        assert not is_kind_alive(db, "backfill")
    eventually(lambda: lapsed_seconds(db)["run-1"] > 0)
