import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tazzz_assets.cards.verify.health import inspect_car
from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.reparse import reparse_cars
from tazzz_assets.ingest.saving.save import set_status
from tazzz_assets.ingest.saving.sightings import LatestLists, combine_records, group_by_car, merge_sighting
from tazzz_assets.listings.codes import PriceKind, RecordKind, Status
from tazzz_assets.listings.times import read_observation
from tests.fixtures.cars import bare, car, page, queued, save, unthrottled, value
from tests.fixtures.tables import HEADER, cars, import_whole, prices_of, write_table

SEARCH, EXPORT, DETAIL = RecordKind.SEARCH, RecordKind.EXPORT, RecordKind.DETAIL
AVITO = "brand,model,engine,horse_pwr,trans,gas,drive,build_year,mileage_kms,price_rub,date"


def on_day(day):
    return datetime(2025, 3, day, tzinfo=UTC)


def sale(amount):
    return {"price_kind": PriceKind.SALE, "price_amount": Decimal(amount), "price_currency": "KRW"}


@pytest.fixture
def old_and_new(tmp_path):
    old = write_table(tmp_path / "old.csv", "1,Kia,Rio,2019,100,900,,", "2,Kia,K5,2021,5,2000,,", days_old=30)
    return old, write_table(tmp_path / "new.csv", "1,Kia,Rio,2020,200,950,,")


def test_an_old_file_imported_again_rolls_nothing_back(db, old_and_new):
    old, new = old_and_new
    import_paths(db, [old], source="north")
    assert import_whole(db, new, source="north").retired == 1
    last_rev = value(db, "SELECT max(rev) FROM parsed_cars")
    assert import_paths(db, [old], source="north").unchanged == 2
    assert import_whole(db, old, source="north").retired == 0
    assert reparse_cars(unthrottled(db)).unchanged == 2
    assert cars(db, "price_amount, mileage_km, year, status") == [
        (950, 200, 2020, "active"),
        (2000, 5, 2021, "removed"),
    ]
    assert (prices_of(db), value(db, "SELECT max(rev) FROM parsed_cars")) == ([900, 950], last_rev)
    assert json.loads(inspect_car(db, 1, with_raw=True)["raw"]["export"])["price_rub"] == "950"


def test_an_old_file_after_a_complete_one_puts_no_car_on_sale(db, old_and_new):
    old, new = old_and_new
    import_whole(db, new, source="north")
    report = import_paths(db, [old], source="north")
    assert (report.created, report.unchanged, queued(db)) == (1, 1, [])
    assert cars(db, "price_amount, status") == [(950, "active"), (2000, "removed")]
    assert page(db)["items"][0]["is_new"] is False


def test_an_old_complete_file_spares_cars_that_were_seen_later(db, old_and_new, tmp_path):
    import_paths(
        db, [write_table(tmp_path / "later.csv", "3,Kia,Soul,2020,1,900,,", days_old=5)], source="north"
    )
    assert import_whole(db, old_and_new[0], source="north").retired == 0


def test_a_status_that_was_set_outlasts_older_files_only(db, old_and_new):
    old, new = old_and_new
    import_paths(db, [old])
    set_status(db, [1], Status.REMOVED)
    import_paths(db, [new])
    assert car(db).status == "removed"
    import_paths(db, [write_table(new, "1,Kia,Rio,2020,200,950,,")])
    assert car(db).status == "active"


facts = st.fixed_dictionaries(
    {
        "kind": st.sampled_from([SEARCH, EXPORT, DETAIL]),
        "price": st.sampled_from([None, 1000, 2000, 3000]),
        "mileage_km": st.sampled_from([None, 1, 2, 3]),
        "status": st.sampled_from([None, Status.ACTIVE, Status.SOLD, Status.REMOVED]),
    }
)


@settings(max_examples=25)
@given(st.lists(facts, min_size=3, max_size=3))
def test_time_decides_price_mileage_and_status_in_any_order(db, days):
    expected, records = {"price": None, "mileage_km": None, "status": Status.ACTIVE}, []
    for day, stated in enumerate(days, 1):
        if expected["status"] is Status.REMOVED:
            expected["status"] = Status.ACTIVE
        expected |= {name: stated[name] for name in expected if stated[name]}
        price = sale(stated["price"]) if stated["price"] else {}
        records.append(
            price
            | {name: stated[name] for name in ("kind", "mileage_km", "status")}
            | {"observed_at": on_day(day)}
        )
    orders = dict(enumerate(permutations(records)))
    with db.transaction(force_rollback=True):
        for step in range(3):
            save(db, *(bare(source_id=str(number), **order[step]) for number, order in orders.items()))
        save(db, *(bare(source_id="at once", **record) for record in records))
        assert set(cars(db, "price_amount, mileage_km, status, first_seen_at, last_seen_at")) == {
            (*expected.values(), on_day(1), on_day(3))
        }


@pytest.mark.parametrize(
    ("fuller", "thinner", "outcome"),
    [
        ({"price_kind": PriceKind.LEASE}, sale(2000), ("lease", None)),
        (sale(1000), {"price_kind": PriceKind.PLACEHOLDER}, ("sale", 1000)),
        (sale(1000), {"price_kind": PriceKind.LEASE}, ("lease", None)),
        (sale(1000), sale(2000), ("sale", 2000)),
    ],
)
def test_rank_decides_the_lease_rule_and_the_other_facts_in_any_order(db, fuller, thinner, outcome):
    def records(source_id):
        return [
            bare(DETAIL, source_id, color="흰색", observed_at=on_day(1), **fuller),
            bare(SEARCH, source_id, color="검정색", observed_at=on_day(2), **thinner),
        ]

    for record in (*records("1"), *records("2")[::-1]):
        save(db, record)
    save(db, *records("3"))
    assert cars(db, "price_kind, price_amount, color") == [(*outcome, "흰색")] * 3


@pytest.mark.parametrize(("minutes_older", "price"), [(50, 2), (70, 1)])
def test_files_within_an_hour_of_each_other_are_equally_old(db, tmp_path, minutes_older, price):
    write_table(tmp_path / "a.csv", "1,Kia,Rio,2020,1,1,,")
    write_table(tmp_path / "b.csv", "1,Kia,Rio,2020,1,2,,", days_old=minutes_older / 1440)
    import_paths(db, [tmp_path])
    assert car(db).price_amount == price


def test_a_record_has_its_stated_time_else_its_files_and_never_a_future_one(db, tmp_path):
    tables = [
        (f"{HEADER},Дата выгрузки", "1,Kia,Rio,2020,1,1,,,01.03.2025 15:00", 0),
        (f"Остатки на 02.03.2025\n{HEADER}", "2,Kia,Rio,2020,1,1,,", 0),
        (HEADER, "3,Kia,Rio,2020,1,1,,\nExported 2025-03-03", 0),
        (AVITO, "Audi,A1,1.4,122,AMT,бензин,передний,2012,101000,1215000,2025-03-04", 0),
        (f"{HEADER},Дата публикации,date,as of", "5,Kia,Rio,2020,1,1,,,01.03.2025,01.03.2025,soon", 20),
        (f"{HEADER},scraped_at", "6,Kia,Rio,2020,1,1,,,2099-01-01", 20),
        (HEADER, "7,Kia,Rio,2020,1,1,,", -20),
    ]
    for number, (header, row, days_old) in enumerate(tables):
        write_table(tmp_path / f"{number}.csv", row, header=header, days_old=days_old)
    report = import_whole(db, tmp_path, source="north")
    assert (report.created, [note.file for note in report.assumed]) == (7, [str(tmp_path / "4.csv")])
    times = [time.astimezone(UTC) for (time,) in cars(db, "last_seen_at")]
    assert times[0] == on_day(1) + timedelta(hours=12)
    assert [time.date() for time in times[1:4]] == [on_day(day).date() for day in (2, 3, 4)]
    assert [(datetime.now(UTC) - time).days for time in times[4:]] == [20, 0, 0]
    shown = {item["id"]: (item["is_new"], item["data_freshness"]) for item in page(db)["items"]}
    assert shown == dict.fromkeys(range(1, 6), (False, "stale")) | dict.fromkeys((6, 7), (True, "fresh"))
    assert import_whole(db, tmp_path, source="north").retired == 0


def test_stated_times_are_read_as_people_write_them():
    day, noon = date(2025, 3, 14), datetime(2025, 3, 14, 12, tzinfo=UTC)
    read = {
        **dict.fromkeys(("14 марта 2025", "14-Mar-2025", "March 14, 2025", "45730", "14.03.25"), day),
        "03/05/2025": date(2025, 5, 3),
        "03/05/2099": date(2099, 3, 5),
        **dict.fromkeys(
            ("14.03.2025", "14.3.2025 г.", "2025/03/14", "3/14/2025", "2025-03-14 00:00:00"), day
        ),
        **dict.fromkeys(("14.03.2025 15:00", "2025-03-14T12:00:00Z", "1741953600", "1741953600000"), noon),
        **dict.fromkeys(("вчера", "1970-01-01", "31.02.2025", "9" * 40, ""), None),
    }
    assert {cell: read_observation(cell) for cell in read} == read


def test_an_edited_export_is_as_old_as_its_cars(db, old_and_new, tmp_path, tazzz):
    import_paths(db, [old_and_new[1]])
    tazzz("export", path := tmp_path / "all.csv")
    path.write_text(path.read_text().replace(",950,", ",940,"))
    assert (import_paths(db, [path]).updated, car(db).price_amount) == (1, 940)


def test_a_sale_from_before_a_retirement_counts_in_any_order(db, old_and_new, tmp_path):
    old, new = old_and_new
    sold = write_table(tmp_path / "sold.csv", "2,Kia,K5,2021,5,2000,,sold", days_old=20)
    for source, order in (
        ("north", (old, sold, new)),
        ("south", (old, new, sold)),
        ("east", (new, old, sold)),
    ):
        for path in order:
            import_whole(db, path, source=source) if path is new else import_paths(db, [path], source=source)
    assert [status for source_id, status in cars(db, "source_id, status") if source_id == "2"] == ["sold"] * 3


@pytest.mark.parametrize("thin", [SEARCH, EXPORT])
@pytest.mark.parametrize(
    ("detail", "outcome"), [(sale(1000), ("sale", 2000)), ({"price_kind": PriceKind.LEASE}, ("lease", None))]
)
def test_a_list_takes_back_its_own_lease_but_not_a_details_in_any_order(db, thin, detail, outcome):
    stated = [(DETAIL, 1, detail), (thin, 2, {"price_kind": PriceKind.LEASE}), (thin, 3, sale(2000))]
    for step in range(3):
        steps = enumerate(order[step] for order in permutations(stated))
        save(
            db,
            *(
                bare(kind, str(number), observed_at=on_day(day), raw=b"{}", **price)
                for number, (kind, day, price) in steps
            ),
        )
    assert cars(db, "price_kind, price_amount") == [outcome] * 6


LEASE, PLACEHOLDER = {"price_kind": PriceKind.LEASE}, {"price_kind": PriceKind.PLACEHOLDER}


def prices_in_every_order(db, stated):
    """Saves the records, a day apart, in each order and all at once, and returns the distinct outcomes."""
    records = [
        {"kind": kind, "observed_at": on_day(day), **price} for day, (kind, price) in enumerate(stated, 1)
    ]
    with db.transaction(force_rollback=True):
        for step in range(len(records)):
            save(
                db, *(bare(source_id=str(n), **order[step]) for n, order in enumerate(permutations(records)))
            )
        save(db, *(bare(source_id="at once", **record) for record in records))
        return set(cars(db, "price_kind, price_amount"))


@pytest.mark.parametrize(
    ("stated", "outcome"),
    [
        ([(DETAIL, LEASE), (DETAIL, sale(1000)), (SEARCH, sale(2000))], ("sale", 2000)),
        ([(DETAIL, sale(1000)), (SEARCH, sale(2000)), (SEARCH, PLACEHOLDER)], ("sale", 2000)),
        ([(DETAIL, LEASE), (SEARCH, LEASE), (EXPORT, sale(2000))], ("lease", None)),
        ([(DETAIL, sale(1000)), (SEARCH, sale(2000)), (DETAIL, PLACEHOLDER)], ("placeholder", None)),
    ],
)
def test_a_late_record_brings_back_the_price_that_its_absence_hid(db, stated, outcome):
    assert prices_in_every_order(db, stated) == {outcome}


prices = st.sampled_from(
    [{}, sale(1000), sale(2000), LEASE, PLACEHOLDER, {"price_kind": PriceKind.ON_REQUEST}]
)


@settings(max_examples=400)
@given(st.lists(st.tuples(st.sampled_from([SEARCH, EXPORT, DETAIL]), prices), min_size=2, max_size=4))
def test_no_order_of_records_changes_the_kind_of_price(stated):
    records = [bare(kind, observed_at=on_day(day), **price) for day, (kind, price) in enumerate(stated, 1)]
    outcomes = set()
    for order in permutations(records):
        merged = None, None
        for record in order:
            sighting = combine_records(group_by_car([record])[0], on_day(30))
            merged = merge_sighting(*merged, sighting, LatestLists({}), None)
        outcomes.add((merged.car.price_kind, merged.car.price_amount))
    assert len(outcomes) == 1
