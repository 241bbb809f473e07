import pytest

from tazzz_assets.ingest.importer import import_paths
from tazzz_assets.ingest.reparse import reparse_cars
from tests.fixtures.cars import unthrottled
from tests.fixtures.tables import cars, prices_of, write_table

ENGLISH, FOCUS = "id,make,model,year,price,city", "1,Ford,Focus,2012,4700,"


def test_prices_in_no_known_currency_refuse_their_file_until_it_is_named(db, tmp_path, tazzz):
    write_table(tmp_path / "a.csv", "2,Kia,Rio,2020,$9000,", FOCUS, header=ENGLISH)
    write_table(tmp_path / "b.csv", "3,Kia,Rio,2020,,", header=ENGLISH)
    refused = tazzz("import", tmp_path, "--json")
    assert (refused.status, refused.json["created"], refused.json["rejected"]) == (1, 1, 1)
    assert all(words in refused.err for words in ("line 3", "--currency", "column named currency"))
    named = tazzz("import", tmp_path, "--currency", "eur", "--country", "Германия", "--json")
    assert (named.status, named.json["assumed"]) == (0, [])
    assert reparse_cars(unthrottled(db)).unchanged == 3
    assert cars(db, "price_currency, country") == [(None, "DE"), ("USD", "DE"), ("EUR", "DE")]


@pytest.mark.parametrize(
    ("header", "last_row", "platform", "currency"),
    [
        ("id,Марка,Модель,Год,Цена,Город", "2,Kia,Rio,2020,900000,", None, "RUB"),
        (ENGLISH, "2,Kia,Rio,2020,900000,Казань", None, "RUB"),
        (ENGLISH, "2,Kia,Rio,2020,9000,", "mobile_de", "EUR"),
        (ENGLISH, "2,Kia,Rio,2020,9000,Київ", None, None),
        (ENGLISH, "2,BMW,Х5,2020,9000,", None, None),
    ],
)
def test_a_currency_is_assumed_only_for_a_named_platform_or_russian(
    db, tmp_path, header, last_row, platform, currency
):
    report = import_paths(db, [write_table(tmp_path / "a.csv", FOCUS, last_row, header=header)], platform)
    assert cars(db, "price_currency") == ([(currency,)] * 2 if currency else [])
    assert [currency in note.cause and "2 rows" in note.cause for note in report.assumed] == [True] * bool(
        currency
    )


def test_a_named_currency_replaces_an_assumed_one_whatever_the_files_age(db, tmp_path, tazzz):
    path = write_table(tmp_path / "a.csv", f"{FOCUS}Берлин", header=ENGLISH)
    assert "prices in RUB" in tazzz("import", path).err
    write_table(path, f"{FOCUS}Берлин", header=ENGLISH, days_old=3)
    assert "cars in RU, priced in EUR" in tazzz("import", path, "--currency", "EUR").err
    import_paths(db, [path], currency="EUR", country="DE")
    assert cars(db, "price_amount, price_currency, country") == [(4700, "EUR", "DE")]


@pytest.mark.parametrize("currency", ["RUB", "EUR"])
def test_an_old_file_with_a_named_currency_rolls_no_newer_price_back(db, tmp_path, currency):
    for price, days_old, named in (
        (4700, 0, currency),
        (4700, 30, currency),
        (4000, 20, currency),
        (4700, 9, "RUB"),
    ):
        path = write_table(
            tmp_path / "a.csv", f"1,Ford,Focus,2012,{price},", header=ENGLISH, days_old=days_old
        )
        import_paths(db, [path], currency=named)
    assert (cars(db, "price_currency"), prices_of(db)) == ([(currency,)], [4700])
