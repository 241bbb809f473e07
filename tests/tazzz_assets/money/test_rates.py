import shutil
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

from infra.database import MIGRATIONS, migrate_database
from resources.db.connections import connect
from resources.db.migrations import migrate
from tazzz_assets.cards.store.projections import activate_builder
from tazzz_assets.cards.store.repricing import needs_repricing, reprice_all
from tazzz_assets.ingest.rates import import_rates
from tazzz_assets.listings.codes import PriceKind
from tazzz_assets.money.rate_files import BadRatesFile, NoRates, parse_rates, read_rates_file
from tazzz_assets.money.rates import rates_in_force
from tazzz_assets.operations.backups.restore import require_empty
from tests.fixtures.cars import (
    car,
    listing,
    page,
    queued,
    save,
    set_rate,
    set_today,
    stored_card,
    unthrottled,
)


def daily(day="01.05.2026", value="60,0000", nominal="1000", code="KRW"):
    return (
        f'<?xml version="1.0" encoding="windows-1251"?><ValCurs Date="{day}"><Valute>'
        f"<CharCode>{code}</CharCode><Nominal>{nominal}</Nominal><Name>Вон</Name><Value>{value}</Value>"
        "</Valute></ValCurs>"
    )


def import_daily(db, folder, **fields):
    path = folder / "daily.xml"
    path.write_text(daily(**fields), encoding="cp1251")
    return import_rates(unthrottled(db), [path])


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-8-sig", "utf-16"])
def test_the_rate_is_the_value_over_the_nominal_however_the_file_was_saved(encoding):
    rates = parse_rates(("\r\n" + daily().replace("><", ">\r\n  <")).encode(encoding))
    assert rates == (date(2026, 5, 1), {"KRW": Decimal("0.06")})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<ValCurs>Error in parameters</ValCurs>", "the bank answered 'Error in parameters'"),
        (daily()[:-5], "broken XML"),
        (daily(day="2026-05-01"), "Date is '2026-05-01'"),
        (daily(value="NaN"), "Value of KRW"),
        (daily(nominal="0"), "Nominal of KRW"),
        (daily(code="won"), "CharCode"),
        ('<!DOCTYPE a [<!ENTITY a "b">]><ValCurs/>', "DOCTYPE"),
        pytest.param(daily() + " " * 10**6, "larger than", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadRatesFile, match=cause):
        parse_rates(text.encode())


def test_another_kind_of_file_holds_no_rates():
    with pytest.raises(NoRates):
        parse_rates(b"# Notes on <ValCurs>")


def test_the_recorded_files_and_the_shipped_rates_agree(db, shared_data):
    assert read_rates_file(shared_data / "rates/XML_daily_2022-07-23.xml").rub_per_unit["CNY"] == Decimal(
        "8.58282"
    )
    recorded = read_rates_file(shared_data / "rates/XML_daily_2026-04-25.xml")
    for currency, rate in rates_in_force(db).exchange.items():
        assert rate == (recorded.rub_per_unit[currency], recorded.effective_on)
    report = import_rates(unthrottled(db), [shared_data / "rates"])
    assert (report.days, report.skipped_files, report.rejected) == (4, 1, 0)


def test_a_first_run_has_ruble_prices_and_shows_their_date(db):
    save(db, listing())
    card = stored_card(db)
    assert (card["price_rub"], card["rate_date"]) == (1_530_339, "2026-04-25")
    assert "25.04.2026" in card["price_note"]


def test_new_rates_reprice_the_cars_with_their_cards(db, tmp_path):
    lease = listing(3, price_kind=PriceKind.LEASE, price_amount=None)
    others = listing(2, price_currency="RUB", country="RU"), listing(4, price_currency="EUR", country="DE")
    save(db, listing(1), lease, *others)
    assert import_daily(db, tmp_path).repriced == 1
    assert (stored_card(db)["price_rub"], stored_card(db)["rate_date"]) == (1_800_000, "2026-05-01")
    assert queued(db) == []
    assert import_daily(db, tmp_path).repriced == 0


def test_a_small_move_an_older_day_and_a_future_day_change_no_price(db, tmp_path):
    save(db, listing())
    later = (datetime.now(UTC) + timedelta(days=2)).strftime("%d.%m.%Y")
    for fields in ({"value": "51,3"}, {"day": "01.01.2020"}, {"day": later}):
        assert import_daily(db, tmp_path, **fields).repriced == 0
    assert car(db).price_rub == 1_530_339


def test_a_currency_without_a_rate_gets_rubles_when_its_rate_comes(db, tmp_path):
    save(db, listing(price_currency="PLN", price_amount=Decimal("100.5")))
    assert stored_card(db)["price_rub"] is None
    import_daily(db, tmp_path, code="PLN", nominal="1", value="21")
    assert stored_card(db)["price_rub"] == 2111, "2110.5 rounds up"


NOVEMBER = date(2026, 11, 12)


def test_a_home_priced_in_april_gets_the_november_rates_and_no_price_history(clone_database, tmp_path):
    for path in MIGRATIONS.glob("*.sql"):
        if path.stem != "0037_november_rates":
            shutil.copy(path, tmp_path)
    with connect(clone_database("template1")) as conn:
        migrate(conn, tmp_path)
        activate_builder(conn)
        set_today(conn, "2026-12-31")
        set_rate(conn, "USD", "82.5", NOVEMBER)
        save(conn, listing())
        history = conn.execute("TABLE price_history").fetchall()
        assert not needs_repricing(conn)

        migrate_database(conn)
        rates = rates_in_force(conn).exchange
        assert {code: rate.rub_per_unit for code, rate in rates.items() if rate.effective_on == NOVEMBER} == {
            "CNY": Decimal("12.3907"),
            "EUR": Decimal("92.6968"),
            "KRW": Decimal("0.0615363"),
            "USD": Decimal("82.5"),  # The home's own.
        }
        assert needs_repricing(conn)
        assert reprice_all(unthrottled(conn)) == 1
        [card] = page(conn)["items"]
        assert card["price_rub"] == 1_846_089
        assert card["rate_date"] == card["old_rates_date"] == "2026-11-12"
        assert conn.execute("TABLE price_history").fetchall() == history


def test_fetched_rates_do_not_keep_a_backup_out_of_a_new_home(db):
    for day in range(1, 21):
        set_rate(db, "USD", "80", date(2026, 12, day))
    require_empty(db, "public", MIGRATIONS)
