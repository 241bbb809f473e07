import pytest

from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.reparse import reparse_cars
from tests.fixtures.cars import stored_card, unthrottled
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


@pytest.mark.parametrize(
    ("price", "options"),
    [("price", {"currency": "EUR"}), ("price_eur", {}), ("price_eur", {"platform": "tazzz"})],
)
def test_foreign_prices_without_russian_have_no_country_until_it_is_named(db, tmp_path, price, options):
    header = f"make,model,year,{price},displacement_cc,power_hp"
    path = write_table(tmp_path / "a.csv", "Ford,Focus,2012,4700,1596,125", "Kia,Rio,2020,,,", header=header)
    [note] = import_paths(db, [path], **options).assumed
    assert all(words in note.cause for words in ("no country", "EUR", "--country", "1 row"))
    assert reparse_cars(unthrottled(db)).unchanged == import_paths(db, [path], **options).unchanged == 2
    assert cars(db, "country, landing -> 'obstacles'") == [(None, ["no_country"]), (None, ["no_price"])]
    assert stored_card(db)["landed_price_rub"] is None

    assert import_paths(db, [path], country="DE", **options).updated == 2
    assert reparse_cars(unthrottled(db)).unchanged == import_paths(db, [path], **options).unchanged == 2
    assert cars(db, "country, landed_price_rub > price_rub") == [("DE", True), ("DE", None)]


@pytest.mark.parametrize("platform", [None, "tazzz"])
def test_russian_anywhere_in_a_table_keeps_its_dollar_prices_in_russia(db, tmp_path, platform):
    path = write_table(
        tmp_path / "a.csv", "1,Ford,Focus,2012,$4700,", "2,Kia,Rio,2020,$9000,Казань", header=ENGLISH
    )
    import_paths(db, [path], platform)
    assert reparse_cars(unthrottled(db)).unchanged == 2
    assert cars(db, "country, landed_price_rub = price_rub") == [("RU", True)] * 2


def test_russia_goes_with_assumed_rubles_and_no_later_row_brings_it_back(db, tmp_path):
    path = write_table(tmp_path / "a.csv", FOCUS, header=ENGLISH)
    import_paths(db, [path], "tazzz")
    assert cars(db, "price_currency, country") == [("RUB", "RU")]
    import_paths(db, [path], currency="EUR")
    assert cars(db, "price_currency, country") == [("EUR", None)]

    export = ("id,make,model,price_eur,color_ru,landing", "1,Ford,Focus,4700,Белый,no_country")
    for header, row in (export, ("id,make,model,status", "1,Ford,Focus,sold")):
        assert import_paths(db, [write_table(path, row, header=header)]).rejected == 0
        reparse_cars(unthrottled(db))
        assert cars(db, "price_currency, country") == [("EUR", None)]
