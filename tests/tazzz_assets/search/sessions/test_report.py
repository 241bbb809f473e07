from tazzz_assets.search.sessions.model import Origin
from tests.fixtures.searches import answer, cars, running, settle


def test_the_report_compares_modes_and_platforms(tazzz, db):
    empty = tazzz("search", "report", "--json")
    assert (empty.status, empty.json.get("searches")) == (0, 0), empty.out
    pages = {platform: cars(db, 1, platform=platform) for platform in ("encar", "che168")}
    searches = [("fanout", Origin.VISITOR, ms) for ms in (100, 200, 300)]
    for mode, origin, ms in [*searches, ("legacy", Origin.OPERATOR, 9000), ("fanout", Origin.BACKGROUND, 7)]:
        session_id = running(db, *pages, mode=mode, origin=origin)
        for platform, car_ids in pages.items():
            settle(db, answer(db, session_id, car_ids, platform=platform).car_ids)
        db.execute("UPDATE search_sessions SET all_details_ms = %s WHERE id = %s", [ms, session_id])
    running(db)

    report = tazzz("search", "report", "--json").json
    assert [(each["mode"], each["searches"], each["all_details_ms"]) for each in report["modes"]] == [
        ("fanout", 3, {"p50": 200, "p95": 290}),
        ("legacy", 1, {"p50": 9000, "p95": 9000}),
    ]
    assert [(each["platform"], each["full_cards"]) for each in report["platforms"]] == [
        *(("che168", 3), ("che168", 1), ("encar", 3), ("encar", 1))
    ]
    assert "0.20 / 0.29" in tazzz("search", "report").out
    assert tazzz("search", "report", "--background", "--json").json["searches"] == 1
    assert tazzz("search", "report", "--hours", "0").status == 2
