"""Listings, the glossary and delivery prices take the same forms, as they share one reader."""

import io
import json

import polars as pl
import pytest
import xlsxwriter

from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.ingest.delivery import read_price_list
from tazzz_assets.ingest.files.reader import read_file
from tazzz_assets.ingest.glossary.importer import read_glossary_file


def read_cars(path, encoding=None):
    return [(car.make_original, car.year) for car in read_file(path, encoding=encoding)]


def read_terms(path, encoding=None):
    checked = read_glossary_file(path, shipped_glossary(), encoding)
    assert checked.rejects == []
    return list(dict.fromkeys((entry.term, entry.value) for entry in checked.entries))


def read_prices(path, encoding=None):
    return [(row.price.city, row.price.price_rub) for row in read_price_list(path, encoding)]


TABLES = {
    "import": (read_cars, [("Марка", "Год"), ("Лада", 2019), ("Москвич", 2023)]),
    "glossary import": (read_terms, [("Термин", "Перевод"), ("Zork", "Синий"), ("Blorb", "Белый")]),
    "delivery import": (read_prices, [("Город", "Цена"), ("Омск", 180_000), ("Орёл", 195_500)]),
}


def delimited(rows, separator=";"):
    return "".join(separator.join(map(str, row)) + "\r\n" for row in rows)


def objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def workbook(rows):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet()
        sheet = book.add_worksheet()
        for number, row in enumerate(rows, 2):
            sheet.write_row(number, 1, row)
    return content.getvalue()


def parquet(rows):
    content = io.BytesIO()
    pl.DataFrame(objects(rows)).write_parquet(content)
    return content.getvalue()


FORMS = {
    "cp1251": lambda rows: delimited(rows).encode("cp1251"),
    "utf-16 with tabs": lambda rows: delimited(rows, "\t").encode("utf-16"),
    "stated separator": lambda rows: f"sep=~\n{delimited(rows, '~')}".encode("utf-8-sig"),
    "title and gaps": lambda rows: delimited([["Список"], [], *rows[:2], ["", ""], rows[2]], ",").encode(),
    "repeated header": lambda rows: delimited([*rows[:2], rows[0], rows[2]], "|").encode(),
    "JSON list": lambda rows: json.dumps(objects(rows), indent=2).encode(),
    "JSON Lines": lambda rows: "\n".join(map(json.dumps, objects(rows))).encode(),
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    "save",
    [
        *(pytest.param(save, id=name) for name, save in FORMS.items()),
        *(pytest.param(save, marks=pytest.mark.slow) for save in (workbook, parquet)),
    ],
)
def test_every_table_takes_every_form(tmp_path, table, save):
    read, rows = TABLES[table]
    (tmp_path / "table").write_bytes(save(rows))

    assert read(tmp_path / "table") == rows[1:]


@pytest.mark.parametrize("command", TABLES)
def test_every_command_takes_an_encoding(tazzz, tmp_path, command):
    read, rows = TABLES[command]
    (tmp_path / "table").write_bytes(delimited(rows).encode("mac_cyrillic"))
    arguments = [*command.split(), "table", "--encoding"]

    assert read(tmp_path / "table", "mac_cyrillic") == rows[1:]
    assert [tazzz(*arguments, name).status for name in ("russian", "mac-cyrillic")] == [2, 0]
