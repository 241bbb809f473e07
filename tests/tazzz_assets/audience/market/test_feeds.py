import pytest

from tazzz_assets.audience.market.rankings import Feed, select_ranked_live, select_snapshot
from tazzz_assets.audience.market.refresh import refresh_market
from tests.fixtures.market import add_car, add_marks, selected_ids


@pytest.fixture(params=[select_snapshot, select_ranked_live])
def ranked(request, db):
    def ids(feed):
        refresh_market(db)
        return selected_ids(db, request.param(feed, 30))

    return ids


def test_the_showcase_has_sound_cars_with_photos_and_prices_and_makes_take_turns(db, ranked):
    best, second_rio = add_car(db, mileage_km=1000), add_car(db, mileage_km=2000)
    ceed, lada = add_car(db, model="Ceed"), add_car(db, make="Lada", mileage_km=150_000)
    synthetic = add_car(db, make="Audi", mileage_km=0, is_synthetic=True)
    for flaw in (
        {"photos": None},
        {"photos": []},
        {"price_rub": None},
        {"status": "draft"},
        {"accident_record": '{"total_loss_count": 1}'},
        {"inspection": '{"has_accident": true}'},
        {"diagnosis": '{"has_flood_damage": true}'},
    ):
        add_car(db, make="BMW", **flaw)
    assert ranked(Feed.SHOWCASE) == [best, lada, ceed, second_rio, synthetic]


def test_where_no_car_has_a_photo_those_with_a_price_are_shown(db, ranked):
    priced = add_car(db, photos=None)
    add_car(db, None, photos=None)
    assert ranked(Feed.SHOWCASE) == ranked(Feed.POPULAR) == [priced]


def test_popular_cars_go_by_recent_marks_and_then_by_the_most_offered_model(db, ranked):
    forgotten, viewed, loved = (add_car(db, model=model) for model in ("Soul", "Ceed", "K5"))
    rio, second_rio = add_car(db), add_car(db)
    assert ranked(Feed.POPULAR) == [rio, forgotten, viewed, loved, second_rio]
    add_marks(db, "visitor_views", viewed, visitors=2)
    add_marks(db, "visitor_favorites", loved, visitors=1)
    for table in ("visitor_views", "visitor_favorites"):
        add_marks(db, table, forgotten, visitors=9, days_ago=8)
    add_marks(db, "visitor_views", add_car(db, status="draft"), visitors=9)
    assert ranked(Feed.POPULAR) == [loved, viewed, rio, forgotten, second_rio]
