import random

from tazzz_assets.audience.market.rankings import select_similar
from tazzz_assets.catalog.analogs import anchor_statement, pick_analogs
from tazzz_assets.catalog.loading import load_index
from tests.fixtures.cars import listing, save
from tests.fixtures.market import add_car, selected_ids


def analogs(conn, car_id, limit):
    anchor = conn.execute(*anchor_statement(car_id)).fetchone()
    return pick_analogs(load_index(conn)[0], anchor, limit).car_ids


def test_similar_cars_are_the_nearest_of_the_model(db):
    dice = random.Random(1)
    facts = [(dice.randint(2012, 2024), dice.randint(0, 200_000)) for _ in range(120)]
    cars = {add_car(db, year=year, mileage_km=km): (year, km) for year, km in facts}
    for car_id, (year, km) in list(cars.items())[:10]:
        distances = sorted(
            (abs(other_year - year) * 20_000 + abs(other_km - km), other)
            for other, (other_year, other_km) in cars.items()
            if other != car_id and abs(other_year - year) <= 3
        )
        assert selected_ids(db, select_similar(car_id, 4)) == [other for _, other in distances[:4]]


def test_only_active_cars_of_the_same_kind_are_offered(db):
    car_id, synthetic = add_car(db, status="sold"), add_car(db, is_synthetic=True)
    twin, analog = add_car(db, make="KIA", model="rio"), add_car(db, make="Lada")
    synthetic_analog = add_car(db, make="Lada", is_synthetic=True)
    add_car(db, model="Ceed")
    for status in ("sold", "removed", "draft"):
        add_car(db, status=status)
        add_car(db, status=status, make="Lada")
    assert (
        selected_ids(db, select_similar(car_id, 1)) == selected_ids(db, select_similar(car_id, 9)) == [twin]
    )
    assert analogs(db, car_id, 1) == analogs(db, car_id, 9) == [analog]
    assert analogs(db, synthetic, 9) == [synthetic_analog]


def test_an_unknown_year_or_mileage_still_finds_similar_cars(db):
    vague = add_car(db, year=None, mileage_km=None)
    unstated, worn, fresh = (add_car(db, mileage_km=km) for km in (None, 90_000, 10_000))
    assert selected_ids(db, select_similar(vague, 9)) == [fresh, unstated, worn]


def test_analogs_share_the_class_and_the_budget_and_their_makes_take_turns(db, monkeypatch):
    car_id = add_car(db)
    first, second = add_car(db, 1_000_000, make="Lada"), add_car(db, 990_000, make="Lada")
    dearest = add_car(db, 1_200_000, make="Skoda")
    imported = add_car(db, 500_000, make="Hyundai", country="KR", landed_price_rub=900_000)
    add_car(db, 1_200_001, make="Audi")
    add_car(db, 799_999, make="Daewoo")
    add_car(db, make="Haval", body_class="suv")
    add_car(db, make="Genesis", country="KR", landed_price_rub=2_000_000)
    assert analogs(db, car_id, 9) == [first, imported, dearest, second]
    monkeypatch.setattr("tazzz_assets.catalog.analogs.MAX_COMPARED", 3)
    assert analogs(db, car_id, 9) == [first, imported, second]


def test_without_a_landed_price_analogs_come_from_the_same_country(db):
    car_id = add_car(db, country="KR", landed_price_rub=None)
    landed = add_car(db, make="Hyundai", country="KR", landed_price_rub=2_000_000)
    add_car(db, make="Lada")
    assert analogs(db, car_id, 9) == [landed]
    assert analogs(db, landed, 9) == [car_id]


def test_extreme_values_typed_by_hand_break_no_list(db):
    for price_rub, year, km in ((2**63 - 1, 32_767, 2**31 - 1), (0, 32_767, -(2**31)), (None, -32_768, 0)):
        car_id = add_car(db, price_rub, price_amount=None, year=year, mileage_km=km)
        assert analogs(db, car_id, 9) == []
    assert selected_ids(db, select_similar(1, 9)) == [2]


def test_the_longest_names_fit_the_indexes(db):
    dice = random.Random(1)
    for first, last in ((0xAC00, 0xD7A3), (0x4E00, 0x9FA5), (0x1F400, 0x1F4FF)):
        make, model = ("".join(chr(dice.randint(first, last)) for _ in range(200)) for _ in range(2))
        assert save(db, listing(first, make_original=make, model_original=model)) == {"created": 1}
