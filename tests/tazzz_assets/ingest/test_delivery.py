import pytest
import xlsxwriter

from tazzz_assets.ingest.delivery import import_delivery_prices
from tests.fixtures.cars import value

EXPECTED = [("Москва", 180_000), ("Орёл", 195_500)]


def load(db, folder, content):
    path = folder / "prices.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return import_delivery_prices(db, [path])


def stored(db):
    return db.execute("SELECT city, price_rub FROM delivery_prices ORDER BY price_rub").fetchall()


@pytest.mark.parametrize(
    "content",
    [
        "city,price_rub\nМосква,180000\nОрёл,195500",
        "Прайс-лист\r\n\r\nГород;Цена, руб.;\r\nМосква;180 000,00;\r\n;;\r\nОрёл;195500 р.\r\n".encode(
            "cp1251"
        ),
        "Стоимость доставки в город, тыс. руб.\tГород назначения\n180\tМосква\n195,5\tОрёл\n".encode(
            "utf-16"
        ),
        'Цена, ₽,Город\n"180,000",Москва\n195500,Орёл\nИтого,375500\n* Цены с НДС\n',
        "Город отправления;Куда;Тариф\n;;тыс. руб.\nВладивосток;Москва;180\nВладивосток;Орёл;195.5\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(db, tmp_path, content):
    assert (load(db, tmp_path, content).rejected, stored(db)) == (0, EXPECTED)


def test_the_command_reads_a_workbook(db, tmp_path, tazzz):
    with xlsxwriter.Workbook(tmp_path / "prices.xlsx") as workbook:
        workbook.add_worksheet().write(0, 0, "Условия")
        sheet = workbook.add_worksheet()
        for number, row in enumerate([("Город", "Цена"), *EXPECTED, ("Омск", "по запросу")], 2):
            sheet.write_row(number, 1, row)
    outcome = tazzz("delivery", "import", "prices.xlsx", "--json")
    assert (outcome.status, outcome.json["created"], stored(db)) == (1, 2, EXPECTED)
    assert "line 6: sheet 'Sheet2': the price 'по запросу' is not a number" in outcome.err


def test_a_city_is_found_however_it_is_typed_at_its_lowest_price(db, tmp_path):
    load(db, tmp_path, "Город;Перевозчик;Цена\nОрёл;А;9\nг. Орел;Б;7\nРостов-на-Дону;А;5\n")
    db.execute("INSERT INTO delivery_prices (city, price_rub) VALUES ('Нижний Новгород', 3)")
    typed = [" ОРЕЛ ", "Оре\u0308л", "ростов на дону", "нижнийновгород", "Ростов", "", "'; --"]
    prices = [value(db, "SELECT delivery_price_rub(%s)", city) for city in typed]
    assert prices == [7, 7, 5, 3, None, None, None]


def test_a_second_list_changes_and_adds_prices_and_removes_none(db, tmp_path):
    load(db, tmp_path, "city,price\nОмск,1\nТула,2\nУфа,3\n")
    report = load(db, tmp_path, "city,price\nОМСК,5\nТула,2\nЧита,4\n")
    assert (report.created, report.updated, report.unchanged) == (1, 1, 1)
    assert stored(db) == [("Тула", 2), ("Уфа", 3), ("Чита", 4), ("Омск", 5)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("омск,2", "has the price 1 already"),
        ("Тула,-5", "outside the range"),
        ("Тула,500 $", "unit"),
        ("Тула,", "not a number"),
        ("Тула,180,000", "3 cells under 2 headings"),
        ('"Тула,2', "quote is not closed"),
        ("Другой город,цена по запросу", "not a number"),
        (",5", "not a city"),
        ("Ту\0ла,5", "unreadable"),
    ],
)
def test_a_bad_row_costs_only_itself(db, tmp_path, row, cause):
    (note,) = load(db, tmp_path, f"city,price\nОмск,1\n{row}\nУфа,3\n").first_rejects
    assert (note.line, stored(db)) == (3, [("Омск", 1), ("Уфа", 3)])
    assert cause in note.cause


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("make,year\nKia,2020\n", "a city and a price"),
        ("city,price_usd\nОмск,1\n", "another unit"),
        ("Город;Цена седан;Цена кроссовер\nОмск;1;2\n", "several headings"),
        ("Город;Цена\n;$\nОмск;1\n", "another unit"),
        (b"PK\x03\x04 cut short", "damaged"),
        pytest.param("city,price\n" + "a,1\n" * 50_001, "50,000 rows", id="long"),
    ],
)
def test_a_bad_file_is_refused_whole(db, tmp_path, content, cause):
    (note,) = load(db, tmp_path, content).first_rejects
    assert cause in note.cause
    assert stored(db) == []
