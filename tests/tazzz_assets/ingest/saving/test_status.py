from tazzz_assets.ingest.saving.corrections import correct_car
from tazzz_assets.ingest.saving.save import set_status
from tazzz_assets.listings.codes import Status
from tests.fixtures.cars import car, page, queued, save_many, stored_card, value


def test_a_status_and_its_card_commit_together(db, other_db):
    save_many(db, 3)
    with db.transaction():
        assert set_status(db, [3, 1, 99], Status.SOLD) == [1, 3]
        assert (stored_card(db)["status"], stored_card(other_db)["status"]) == ("sold", "active")
    assert [card["id"] for card in page(db)["items"]] == [2]
    assert queued(db) == []


def test_the_same_status_writes_nothing(db):
    save_many(db, 1)
    row_version = value(db, "SELECT ctid::text FROM parsed_cars")
    assert set_status(db, [1], Status.ACTIVE) == []
    assert value(db, "SELECT ctid::text FROM parsed_cars") == row_version


def test_a_corrected_status_stays(db):
    save_many(db, 1)
    correct_car(db, 1, {"status": "active"})
    assert (set_status(db, [1], Status.REMOVED), car(db).status) == ([], "active")


def test_a_draft_is_not_published_this_way(db):
    save_many(db, 1, status=Status.DRAFT)
    assert [set_status(db, [1], status) for status in (Status.ACTIVE, Status.REMOVED)] == [[], []]
