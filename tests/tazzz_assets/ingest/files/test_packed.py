import io
import zipfile
from datetime import date
from decimal import Decimal

import polars as pl
import psutil
import pytest
import xlsxwriter

from tazzz_assets.ingest.files import packed, read_file
from tazzz_assets.listings.errors import BadFile, NoListings
from tazzz_assets.listings.history import Finding, Report


def parquet(columns):
    content = io.BytesIO()
    pl.DataFrame(columns, strict=False).write_parquet(content)
    return content.getvalue()


def workbook(sheets, corner=(0, 0), hidden=()):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd.mm.yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(corner[0] + index, corner[1], row)
            if name in hidden:
                sheet.hide()
    return content.getvalue()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_parquet_gives_the_clean_result(read, table, clean):
    assert read(parquet({heading: list(cells) for heading, *cells in zip(*table, strict=True)})) == clean


def test_parquet_types_and_row_numbers(read):
    columns = {
        "id": [41234567.0, 2.0],
        "make": ["Kia", None],
        "first_registration": [date(2020, 3, 5), None],
        "price": [Decimal("950.125"), None],
        "mileage_km": [float("nan"), None],
        "options": [["люк, панорама"], None],
        "inspection": [{"findings": [{"section": None, "item": "door", "result": "dent"}]}, None],
        "raw": [b"\xff", None],
    }
    [car], [row] = read(parquet(columns))

    assert (car.source_id, car.year, car.month, car.mileage_km) == ("41234567", 2020, 3, None)
    assert (car.price_amount, car.options) == (Decimal("950.12"), ["люк, панорама"])
    assert car.inspection == Report(findings=[Finding(None, "door", "dent")])
    assert (row.line, row.cause) == (2, "the row names no make")


def test_every_visible_sheet_with_a_table_is_read(read, table, clean):
    sheets = {
        "Пусто": [],
        "Заметки": [["Звонить", "утром"]],
        "А": [["Склад"], [], *table[:2]],
        "Б": table[::2],
    }

    assert read(workbook(sheets | {"Старое": table}, corner=(2, 1), hidden=["Старое"])) == clean


def test_a_rejected_row_names_its_sheet_and_row(read):
    rows = [
        ["id", "Марка", "Дата регистрации"],
        [123456789012, "Kia", date(2020, 3, 5)],
        [],
        [2, "Kia", "давно"],
    ]
    [car], [row] = read(workbook({"Склад": rows}, corner=(3, 2)))

    assert (car.source_id, car.year, car.month) == ("123456789012", 2020, 3)
    assert (row.line, row.cause) == (7, "sheet 'Склад': column 'Дата регистрации': 'давно' is not a number")


def test_an_open_document_spreadsheet(read):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = [
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in [("make", "year"), ("Kia", 2019)]
    ]
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<document><table:table table:name="A">{"".join(rows)}</table:table></document>',
    }
    [car], _ = read(zipped(members))

    assert (car.make_original, car.year) == ("Kia", 2019)


@pytest.mark.parametrize(
    "content",
    [zipped({"word/document.xml": ""}), workbook({"A": [["a", "b"]]}), b"\xd0\xcf\x11\xe0" + bytes(600)],
    ids=["docx", "another workbook", "doc"],
)
def test_other_office_files_hold_no_listings(read, content):
    with pytest.raises(NoListings):
        read(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (parquet({"make": ["Kia"], "year": [2019]})[:-20], "Parquet file is damaged"),
        (workbook({"A": []})[:-200], "damaged workbook"),
        (zipped({"xl/workbook.xml": "<"}), "workbook file is damaged"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
    ids=["cut parquet", "cut workbook", "broken workbook", "password"],
)
def test_a_file_that_cannot_be_unpacked(read, content, cause):
    with pytest.raises(BadFile, match=cause):
        read(content)


def test_a_workbook_that_unpacks_past_the_limit(read, table, monkeypatch):
    monkeypatch.setattr(packed, "MAX_WORKBOOK_BYTES", 1_000)

    with pytest.raises(BadFile, match="unpacks to more than"):
        read(workbook({"A": table}))


def test_a_stray_cell_far_away_cannot_exhaust_memory(read, table):
    with pytest.raises(BadFile, match="more than 2048 MB of memory"):
        read(workbook({"A": [*table, *[[]] * 10_000, [None] * 16_000 + ["x"]]}))


def test_a_reader_that_stops_early_leaves_no_process(tmp_path):
    path = tmp_path / "cars"
    path.write_bytes(parquet({"make": ["Kia"] * 50_000, "mileage_km": range(50_000)}))
    before = set(psutil.Process().children())
    outcomes = read_file(path)
    next(outcomes)
    [unpacker] = set(psutil.Process().children()) - before
    outcomes.close()

    assert not unpacker.is_running()
