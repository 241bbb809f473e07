"""Moderation, and imports of plain tables, whose cars share the platform `tazzz` with visitors' listings."""

import pytest

from tests.fixtures.dagster import Orchestrator, temporary_instance
from tests.fixtures.visitors import ANNA, draft, ids, published, submitted


def owner_view(api, car_id):
    owner = api.get(f"/me/listings/{car_id}", headers=ANNA).json()["owner"]
    return owner["state"], owner["rejection_reason"]


def edit(api, car_id, description):
    assert (
        api.patch(f"/me/listings/{car_id}", json={"description": description}, headers=ANNA).status_code
        == 200
    )


def test_the_queue_shows_what_owners_wrote_oldest_first(api, tazzz):
    draft(api)
    first, second = submitted(api, description="Call me\n\u009b2J"), submitted(api)
    queue = tazzz("listings", "pending", "--json").json
    assert [(each["id"], each["user"]) for each in queue["items"]] == [(first, "anna"), (second, "anna")]
    shown = tazzz("listings", "pending", "--limit", 1).out
    assert "Call me\\n\\x9b2J" in shown
    assert shown.endswith("1 of 2 pending listings.\n")


def test_an_edit_after_the_operator_looked_is_not_approved(api, tazzz):
    car_id = submitted(api)
    tazzz("listings", "pending")
    edit(api, car_id, "Другой текст")
    for name in ("unpublish", "submit"):
        api.post(f"/me/listings/{car_id}/{name}", headers=ANNA)
    refused = tazzz("listings", "approve", car_id)
    assert (refused.status, "now at version 2, not 1" in refused.err, ids(api, "/cars")) == (1, True, [])
    assert "Другой текст" in tazzz("listings", "pending").out
    assert tazzz("listings", "approve", car_id, "--seen-version", 1).status == 1
    assert tazzz("listings", "approve", car_id, "--json").json == {"id": car_id, "state": "published"}
    assert ids(api, "/cars") == [car_id]


def test_a_rejection_takes_a_listing_down_and_tells_its_owner_why(db, api, tazzz):
    car_id = published(api, db)
    assert tazzz("listings", "reject", car_id, "--reason", "я" * 1001).status == 2
    assert tazzz("listings", "reject", car_id, "--reason", "Чужие фото").status == 0
    assert (owner_view(api, car_id), ids(api, "/cars")) == (("rejected", "Чужие фото"), [])
    api.post(f"/me/listings/{car_id}/submit", headers=ANNA)
    assert owner_view(api, car_id) == ("pending", None)


@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_only_a_submitted_listing_can_be_decided(api, tazzz, decision):
    car_id = draft(api)
    assert [tazzz("listings", decision, each).status for each in (car_id, 99, 10**30, "x")] == [1, 1, 1, 2]
    assert owner_view(api, car_id) == ("draft", None)


def test_dagsters_jobs_moderate_alike(api, database_url, tmp_path):
    first, second = submitted(api), submitted(api)
    with temporary_instance() as instance:
        dagster = Orchestrator(instance, database_url, tmp_path)
        dagster.run("show_pending_listings")
        edit(api, second, "Другой текст")
        dagster.run("approve_listing", write_approval={"car_id": first})
        with pytest.raises(Exception, match="now at version 2"):
            dagster.run("approve_listing", write_approval={"car_id": second})
        dagster.run("reject_listing", write_rejection={"car_id": second, "reason": "Нет фото"})
    assert (ids(api, "/cars"), owner_view(api, second)) == ([first], ("rejected", "Нет фото"))


OWN_CARS = "SELECT id, rev, status FROM parsed_cars JOIN visitor_listings ON car_id = id ORDER BY id"


def table(tmp_path, *source_ids):
    rows = "".join(f"tazzz,{source_id},active,Kia,Rio,2015,500000\n" for source_id in source_ids)
    path = tmp_path / "cars.csv"
    path.write_text(f"platform,source_id,status,make,model,year,price_rub\n{rows}")
    return path


def test_an_import_cannot_change_publish_or_bring_back_a_listing(db, api, tazzz, tmp_path):
    _, public, deleted = draft(api), published(api, db), published(api, db)
    source_ids = [source_id for (source_id,) in db.execute("SELECT source_id FROM parsed_cars")]
    api.delete(f"/me/listings/{deleted}", headers=ANNA)
    before = db.execute(OWN_CARS).fetchall()
    report = tazzz("import", table(tmp_path, *source_ids, "dealer-1"), "--json").json
    assert (report["created"], report["updated"], report["rejected"]) == (1, 0, 3)
    assert "a visitor's listing" in report["first_rejects"][0]["cause"]
    assert (db.execute(OWN_CARS).fetchall(), ids(api, "/cars", make="Lada")) == (before, [public])


def test_a_complete_import_and_a_reparse_pass_listings_over(db, api, tazzz, tmp_path):
    draft(api), published(api, db)
    before = db.execute(OWN_CARS).fetchall()
    tazzz("import", table(tmp_path, "dealer-1", "dealer-2"), "--source=dealer")
    complete = ("import", table(tmp_path, "dealer-1"), "--source=dealer", "--complete", "--yes", "--json")
    complete += ("--max-retired-share",)
    assert "1 of the 2 active cars" in tazzz(*complete, 0.4).json["not_complete"]
    assert tazzz(*complete, 1).json["retired"] == 1
    assert tazzz("cars", "reparse", "--yes").status == 0
    assert db.execute(OWN_CARS).fetchall() == before
