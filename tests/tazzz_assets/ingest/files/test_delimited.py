import csv
import io

import pytest

from resources.files.tables import MAX_COLUMNS
from resources.files.text import MAX_LINE_CHARS
from tazzz_assets.listings.errors import BadFile

HEADER = "id,make,year,price,description\n"


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def ids_and_lines(result):
    cars, rejected = result
    return [car.source_id for car in cars], [row.line for row in rejected]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1251"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_every_encoding_separator_and_line_break(read, table, clean, encoding, separator, line_break):
    text = saved(table, delimiter=separator, lineterminator="\n").replace("\n", line_break)

    assert read(text.encode(encoding)) == clean


FORMS = {
    "title": lambda rows: [["Склад «Север», марка и цена"], [], ["Дата:", "01.02.2026"], *rows],
    "empty rows": lambda rows: [[], rows[0], [None] * 7, rows[1], [" "], ["-"] * 7, rows[2], []],
    "empty columns": lambda rows: [[None, *row[:2], None, *row[2:], None, None] for row in rows],
    "a note beside the table": lambda rows: [[*rows[0], None], [*rows[1], "позвонить"], rows[2]],
    "row numbers": lambda rows: [[number or "№", *row] for number, row in enumerate(rows)],
    "repeated header": lambda rows: [*rows[:2], rows[0], rows[2]],
    "second table": lambda rows: [*rows[:2], [], rows[0][::-1], rows[2][::-1]],
    "footer": lambda rows: [*rows, ["Итого:", None, None, 126500, 1400000], ["Выгружено 01.02.2026"]],
    "short row": lambda rows: [*rows[:2], rows[2][:-1]],
    "wrapped headings": lambda rows: [
        [f" {cell.upper().replace(' ', chr(10))} " for cell in rows[0]],
        *rows[1:],
    ],
    "row of units": lambda rows: [
        [*rows[0][:3], "Пробег", *rows[0][4:]],
        [None, None, "-", "тыс. км", "руб."],
        *([*row[:3], row[3] / 1000, *row[4:]] for row in rows[1:]),
    ],
    "Russian numbers": lambda rows: [
        rows[0],
        ["Лада", "2107,0", "2011 г.", "85\u00a0000", "150 000 ₽", "1,6", rows[1][6]],
        ["Kia", "Rio", "2 019", "41,5 тыс.", "1 250 000,12", "1,396", "—"],
    ],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("separator", [",", ";"])
def test_every_layout(read, table, clean, form, separator):
    assert read(saved(FORMS[form](table), delimiter=separator)) == clean


def test_a_stated_separator(read, table, clean):
    assert read("sep=~\r\n" + saved(table, delimiter="~")) == clean


def test_two_files_joined_with_their_boms(read, table, clean):
    assert read(b"".join(saved([table[0], row]).encode("utf-8-sig") for row in table[1:])) == clean


def test_an_unquoted_comma_before_a_headings_unit(read):
    [car], _ = read("Марка,Пробег, тыс. км,Двери,Мест,Цена\nKia,85,4,5,900000\n")

    assert (car.mileage_km, car.doors_count, car.seats_count, car.price_amount) == (85_000, 4, 5, 900_000)


def test_a_rejected_row_names_the_physical_line_where_it_starts(read):
    cars, [row] = read(f'Title\n\n{HEADER}1,Kia,2019,5000,"a\nb"\n2,Kia,2019,free,"c\nd"\n3,Kia,2019,5000,\n')

    assert [car.source_id for car in cars] == ["1", "3"]
    assert (row.line, row.cause) == (6, "column 'price': 'free' is not a number")
    assert row.raw == b'{"id":"2","make":"Kia","year":"2019","price":"free","description":"c\\nd"}'


@pytest.mark.parametrize("later", ["plain", '"quoted, well"', 'wheels 17"'])
def test_an_unclosed_quote_costs_only_its_line(read, later):
    result = read(f'{HEADER}1,Kia,2019,5000,"open\n2,Kia,2019,5000,\n3,Kia,2019,5000,{later}\n')

    assert ids_and_lines(result) == (["2", "3"], [2])
    assert "quote is not closed" in result[1][0].cause
    assert result[1][0].raw == b'1,Kia,2019,5000,"open\n'


def test_a_description_may_have_lines_with_as_many_commas_as_a_row(read):
    [car], rejected = read(f'{HEADER}1,Kia,2019,5000,"Has:\nABS, ESP, GPS, A/C, roof"\n')

    assert (car.description, rejected) == ("Has:\nABS, ESP, GPS, A/C, roof", [])


def test_the_first_column_may_have_several_lines(read):
    [car], rejected = read('description,make,year\n"a\nb",Kia,2019\n')

    assert (car.description, rejected) == ("a\nb", [])


def test_sloppy_but_complete_quotes_are_read(read):
    [car], _ = read(f'{HEADER}1, "Kia" ,2019,5000,"Luxe" trim\n')

    assert (car.make_original, car.description) == ("Kia", "Luxe trim")


def test_a_car_is_not_taken_for_a_total(read):
    cars, _ = read("Описание;Марка;Год\nВсего один хозяин;Kia;2019\n")

    assert len(cars) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"2,Kia,2019,5000,one, two", "6 cells under 5 headings"),
        (b"what is this", "names no make"),
        ("2,Лада,2019,5000,".encode("cp1251"), "not in utf-8"),
        (b"2,Kia,2019,5000," + b"x" * 3 * MAX_LINE_CHARS, "longer than 1,000,000 characters"),
    ],
    ids=["extra cell", "not a row", "other encoding", "long"],
)
def test_a_bad_line_is_kept_and_the_rest_is_loaded(read, line, cause):
    result = read(f"{HEADER}1,Москвич,2019,5000,\n".encode() + line + b"\n3,Kia,2019,5000,\n4,,,,\n")

    assert ids_and_lines(result) == (["1", "3"], [3, 5])
    assert cause in result[1][0].cause


def test_a_file_cut_off_inside_a_price_does_not_give_a_cheap_car(read):
    assert ids_and_lines(read(f"{HEADER}1,Kia,2019,950000,\n2,Kia,2019,95")) == (["1"], [3])


def test_too_many_columns(read):
    with pytest.raises(BadFile, match="more than 1,000 columns"):
        read("make,year" + ",x" * MAX_COLUMNS + "\nKia,2019\n")
