from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import permutations

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from resources.db.connections import connect
from tazzz_assets.cards.verify.health import inspect_car
from tazzz_assets.ingest.saving.save import save_listings
from tazzz_assets.listings.codes import Fuel, HybridKind, PriceKind, RecordKind, Status
from tests.fixtures.cars import RECORD, REPORT, bare, car, listing, queued, save, stored_card, value

SEARCH, EXPORT, DETAIL = RecordKind.SEARCH, RecordKind.EXPORT, RecordKind.DETAIL


def sale(amount):
    return {"price_kind": PriceKind.SALE, "price_amount": Decimal(amount), "price_currency": "KRW"}


def test_a_car_is_translated_priced_and_given_its_card_in_one_transaction(db, other_db):
    with db.transaction():
        assert +save_listings(db, [listing()]) == {"created": 1}
        assert stored_card(db)["title"] == "Hyundai Grandeur, 2023"
        assert value(other_db, "SELECT count(*) FROM parsed_cars") == 0
    saved = car(db)
    assert (saved.city, saved.city_ru, saved.body_class, saved.price_rub) == (
        "서울",
        "Сеул",
        "sedan",
        1_530_339,
    )
    assert queued(db) == []
    assert inspect_car(db, 1, with_raw=True)["raw"] == {"detail": '{"as": "it came"}'}


def test_saving_again_only_notes_the_sighting(db):
    save(db, listing())
    state = "SELECT rev, saved_at, (SELECT built_at FROM card_projections), last_seen_at FROM parsed_cars"
    before = db.execute(state).fetchone()
    assert save(db, listing()) == {"unchanged": 1}
    after = db.execute(state).fetchone()
    assert after[:3] == before[:3]
    assert after[3] > before[3]
    assert queued(db) == []


@pytest.mark.parametrize("is_thin_first", [True, False])
def test_a_thin_row_never_erases_what_a_detail_gave(db, is_thin_first):
    thin = bare(SEARCH, trim="2.5", year=2023, photos=["https://photos.example/small.jpg"], power_hp=198)
    for each in [thin, listing()][:: 1 if is_thin_first else -1]:
        save(db, each)
    saved = car(db)
    assert (saved.trim, saved.month, saved.photos) == (listing().trim, 5, listing().photos)
    assert (saved.price_amount, saved.power_hp) == (30_000_000, 198)


def test_a_thin_row_brings_news_of_price_mileage_and_status(db):
    save(db, listing())
    assert save(db, bare(SEARCH, mileage_km=53_000, status=Status.SOLD, **sale(28_000_000))) == {"updated": 1}
    card = stored_card(db)
    assert (card["price"]["amount"], card["price_rub"]) == (28_000_000, 1_428_316)
    assert (card["mileage_km"], card["status"]) == (53_000, "sold")


def test_a_thin_row_cannot_turn_a_lease_into_a_sale(db):
    save(db, listing(price_kind=PriceKind.LEASE, price_amount=None))
    save(db, bare(SEARCH, **sale(23_520_000)))
    assert (car(db).price_kind, car(db).price_amount, car(db).price_rub) == ("lease", None, None)


def test_a_price_that_becomes_a_placeholder_is_gone(db):
    save(db, listing())
    save(db, listing(price_kind=PriceKind.PLACEHOLDER, price_amount=None))
    assert (stored_card(db)["price"], car(db).price_rub, car(db).rate_date) == (None, None, None)


def test_fields_that_belong_together_change_together(db):
    save(db, listing(fuel=Fuel.HYBRID, hybrid_kind=HybridKind.MILD))
    save(db, listing(year=2022, month=None, displacement_cc=2500, is_displacement_nominal=True))
    saved = car(db)
    assert (saved.year, saved.month, saved.hybrid_kind, saved.displacement_cc) == (2022, None, None, 2497)


@pytest.mark.parametrize("step", [1, -1])
def test_two_adverts_are_one_car_and_its_own_advert_is_believed(db, step):
    own, copy = (
        listing(advert_ids=["1"]),
        listing(advert_ids=["7"], is_copy=True, color="검정색", raw=b"copy"),
    )
    for each in [own, copy][::step]:
        save(db, each)
    assert value(db, "SELECT count(*) FROM parsed_cars") == 1
    assert (car(db).advert_ids, car(db).color) == (["1", "7"], own.color)
    assert inspect_car(db, 1, with_raw=True)["raw"]["detail"] != "copy"


def test_attachments_join_their_car_in_any_order(db):
    outcomes = set()
    for number, order in enumerate(permutations(range(4)), 1):
        records = [
            listing(number),
            bare(RecordKind.INSPECTION, str(number), inspection=REPORT, vin="KMHL341ABPA000001", raw=b"i"),
            bare(RecordKind.ACCIDENT_RECORD, str(number), accident_record=RECORD, owners_count=2, raw=b"r"),
            bare(RecordKind.DIAGNOSIS, str(number), diagnosis=REPORT, raw=b"d"),
        ]
        for position in order:
            save(db, records[position])
        view = inspect_car(db, number, with_raw=True)
        assert len(view["raw"]) == 4
        assert all(view["card"][name] for name in ("inspection", "accident_record", "diagnosis", "vin"))
        outcomes.add(msgspec.json.encode(view["card"] | {"id": 0}))
    assert len(outcomes) == 1
    assert value(db, "SELECT count(*) FROM waiting_attachments") == 0


def test_an_attachment_is_no_sighting_of_the_advert(db):
    save(db, listing(status=Status.REMOVED))
    seen_at = value(db, "SELECT last_seen_at FROM parsed_cars")
    assert save(db, bare(RecordKind.INSPECTION, inspection=REPORT)) == {"updated": 1}
    assert (car(db).status, value(db, "SELECT last_seen_at FROM parsed_cars")) == ("removed", seen_at)


def test_an_attachment_alone_makes_no_car(db):
    assert save(db, bare(RecordKind.INSPECTION, inspection=REPORT)) == {"waiting": 1}
    assert value(db, "SELECT count(*) FROM parsed_cars") == 0


def test_writers_that_race_for_the_same_new_cars_make_each_once(db, database_url):
    def write(step):
        with connect(database_url) as conn:
            return save(conn, *[listing(number) for number in range(200)][::step])

    with ThreadPoolExecutor(4) as pool:
        assert sum(counts["created"] for counts in pool.map(write, [1, -1, 1, -1])) == 200
    assert value(db, "SELECT count(*) FROM card_projections") == 200


records = st.builds(
    lambda price, **facts: bare(**price, **facts),
    price=st.sampled_from([{}, sale(1000), sale(2000), {"price_kind": PriceKind.LEASE}]),
    kind=st.sampled_from([SEARCH, EXPORT, DETAIL]),
    is_copy=st.booleans(),
    year=st.sampled_from([None, 2020, 2021]),
    month=st.sampled_from([None, 1, 2]),
    mileage_km=st.sampled_from([None, 1, 2]),
    displacement_cc=st.sampled_from([None, 1991, 2000, 3000]),
    is_displacement_nominal=st.sampled_from([None, True, False]),
    status=st.sampled_from([None, *Status]),
)


@settings(max_examples=60)
@given(earlier=st.lists(records, max_size=2), batch=st.lists(records, min_size=1, max_size=4))
def test_saving_any_records_a_second_time_changes_nothing(db, earlier, batch):
    with db.transaction(force_rollback=True):
        save(db, *earlier)
        save(db, *batch)
        assert save(db, *batch) == {"unchanged": 1}


def test_a_thin_row_ends_a_sale_by_saying_lease_but_not_by_a_placeholder(db):
    save(db, listing())
    assert save(db, bare(SEARCH, price_kind=PriceKind.PLACEHOLDER)) == {"unchanged": 1}
    save(db, bare(SEARCH, price_kind=PriceKind.LEASE))
    assert (stored_card(db)["price"], car(db).price_rub) == (None, None)
