from tazzz_assets.audience.market.refresh import due_assets, refresh_market
from tests.fixtures.cars import listing, save
from tests.fixtures.market import add_car, add_visitor_rows, full_card

ALL = ["showcase", "popular", "market_prices"]


def let_pass(conn, seconds):
    conn.execute("UPDATE market_refreshes SET refreshed_at = refreshed_at - %s * interval '1 s'", [seconds])


def test_assets_are_due_only_after_a_public_change(db):
    add_car(db, status="draft")
    assert due_assets(db) == []
    save(db, listing())
    assert due_assets(db) == ALL
    assert refresh_market(db) == dict.fromkeys(ALL, 1)
    let_pass(db, 86_400)
    add_car(db, status="draft")
    db.execute("UPDATE parsed_cars SET last_seen_at = now()")
    assert due_assets(db) == []
    db.execute("DELETE FROM parsed_cars")
    assert due_assets(db) == ALL
    assert refresh_market(db) == dict.fromkeys(ALL, 0)
    assert due_assets(db) == []


def test_a_change_that_commits_after_a_refresh_is_not_missed(db, other_db):
    with other_db.transaction():
        add_car(other_db)
        add_car(db)
        refresh_market(db)
    assert due_assets(db) == ALL


def test_a_large_table_pauses_between_refreshes(db):
    refresh_market(db)
    db.execute("UPDATE market_refreshes SET active_cars = 480000")
    add_car(db)
    assert due_assets(db) == []
    let_pass(db, 600)
    assert due_assets(db) == ALL


def test_views_and_favorites_make_only_the_popular_cars_due(db):
    car_id = add_car(db)
    refresh_market(db)
    add_visitor_rows(db, "visitor_views", car_id, visitors=1)
    assert due_assets(db) == []
    let_pass(db, 300)
    assert due_assets(db) == ["popular"]


def test_a_refresh_blocks_no_reader_and_no_writer(db, other_db):
    car_id, *_ = [add_car(db) for _ in range(5)]
    refresh_market(db)
    add_car(db)
    other_db.execute("SET lock_timeout = '2s'")
    with db.transaction():
        refresh_market(db)
        assert full_card(other_db, car_id)["market_price"]["cars_count"] == 5
        assert other_db.execute("DELETE FROM parsed_cars WHERE id = 2").rowcount == 1
    assert full_card(other_db, car_id)["market_price"]["cars_count"] == 6


def test_market_prices_summarise_the_active_cars_with_a_price(db):
    for price_rub in (100, 200, 300, 400, 9000):
        add_car(db, price_rub)
    add_car(db, 700, platform="drom")
    for unfit in ({"status": "sold"}, {"status": "draft"}, {"price_rub": None}, {"year": None}):
        add_car(db, **unfit)
    refresh_market(db)
    assert db.execute("SELECT * FROM market_prices ORDER BY platform").fetchall() == [
        ("Kia", "Rio", 2020, "avito", "RU", False, 5, 200, 300, 400, 50_000),
        ("Kia", "Rio", 2020, "drom", "RU", False, 1, 700, 700, 700, 50_000),
    ]
