import io
import struct
import zipfile
from datetime import date
from decimal import Decimal

import polars as pl
import psutil
import pytest
import xlsxwriter

from resources.files import unpacking
from resources.files.text import UnreadableFile
from tazzz_assets.ingest.files.reader import read_file
from tazzz_assets.listings.errors import BadFile, NoListings
from tazzz_assets.listings.model import Finding, InspectionReport

pytestmark = pytest.mark.slow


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
    assert car.inspection == InspectionReport(findings=[Finding(None, "door", "dent")])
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


def test_an_error_cell_gives_what_it_gives_in_csv(read):
    rows = [
        ["make", "year", "price_rub", "color", "margin"],
        ["Kia", "2019", "#DIV/0!", "", ""],
        ["Kia", "2020", "900000", "#NULL!", ""],
        ["Kia", "2021", "#N/A", "", "#REF!"],
    ]
    sheet = "".join(row_of(*row) for row in rows).replace('t="str"><x:v>#', 't="e"><x:v>#')
    cars, rejected = read(sheet_of(f"<s>{sheet}</s>"))
    csv_cars, csv_rejected = read("".join(",".join(row) + "\n" for row in rows))

    assert (cars, [car.year for car in cars]) == (csv_cars, [2021])
    assert [row.cause for row in rejected] == [f"sheet '': {row.cause}" for row in csv_rejected]
    assert [row.line for row in rejected if "spreadsheet's error" in row.cause] == [2, 3]


ODS_TYPE = "application/vnd.oasis.opendocument.spreadsheet"
ERROR_CODES = {"#DIV/0!": 0x07, "#REF!": 0x17, "#N/A": 0x2A}
LIBREOFFICE_ERROR = 'office:value-type="string" office:string-value="" calcext:value-type="error"'
EXCEL_ERROR = 'office:value-type="float" office:value="0"'


def ods(rows, error=LIBREOFFICE_ERROR, errors=ERROR_CODES, order=list):
    def cell(text):
        attributes = error if text in errors else 'office:value-type="string"'
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    xml = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    members = {
        "mimetype": ODS_TYPE,
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<document><table:table table:name="A">{xml}</table:table></document>',
    }
    return zipped({name: members[name] for name in order(members)})


def xls_record(kind, data=b""):
    return struct.pack("<HH", kind, len(data)) + data


def xls(rows, is_formula=False, settings=b"", chart=(), stream_name="Workbook"):
    """Returns a workbook whose table is on its second sheet, and starts in column C."""
    record = xls_record

    def cell(row, column, text):
        place, code = struct.pack("<HHH", row, column, 0), ERROR_CODES.get(text)
        if isinstance(text, int):
            return record(0x203, place + struct.pack("<d", text))
        if code is None:
            return record(0x204, place + struct.pack("<HB", len(text), 1) + text.encode("utf-16-le"))
        if is_formula:
            return record(0x06, place + bytes([2, 0, code, 0, 0, 0, 255, 255, *[0] * 6, 2, 0, 0x1C, code]))
        return record(0x205, place + bytes([code, 1]))

    def part(*records):
        return record(0x809, b"\0\6" + bytes(14)) + b"".join(records) + record(0x0A)

    def book(*offsets):
        return part(
            settings, *(record(0x85, struct.pack("<IHBBc", at, 0, 1, 0, name)) for at, name in offsets)
        )

    cells = (cell(y, x, text) for y, row in enumerate(rows) for x, text in enumerate(row, 2) if text)
    if chart:
        cells = [*cells, part(*(cell(*each) for each in chart))]
    first, start = part(cell(1, 4, "#REF!")), len(book((0, b"Z"), (0, b"A")))
    stream = (book((start, b"Z"), (start + len(first), b"A")) + first + part(*cells)).ljust(4096, b"\0")

    def entry(name, kind, child, sector, size):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3i36xiQ", name, len(name), kind, 1, -1, -1, child, sector, size)

    # The container's sectors are its table of sectors, its directory, and eight for the stream.
    header = unpacking.OLD_OFFICE + b"\xa1\xb1\x1a\xe1" + bytes(16)
    header += struct.pack("<5H6x10i", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0)
    sectors = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    directory = entry("Root Entry", 5, 1, -2, 0) + entry(stream_name, 2, -1, 2, 4096)
    return header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + directory.ljust(512, b"\0") + stream


def xlsb(rows, is_formula=False, has_chart=False):
    def record(kind, data=b""):
        return (
            b"".join(bytes([n] if n < 128 else [n % 128 + 128, n // 128]) for n in (kind, len(data))) + data
        )

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def cell(column, text):
        place, code = struct.pack("<II", column, 0), ERROR_CODES.get(text)
        if code is None:
            return record(0x06, place + wide(text))
        return (
            record(0x0B, place + bytes([code, *[0] * 10])) if is_formula else record(3, place + bytes([code]))
        )

    body = b"".join(
        record(0, struct.pack("<I", number)) + b"".join(cell(*each) for each in enumerate(row) if each[1])
        for number, row in enumerate(rows)
    )
    parts = {"chartsheets/sheet1.bin": record(0x81) + record(0x82)} if has_chart else {}
    parts["worksheets/sheet1.bin"] = record(0x94, bytes(16)) + record(0x91) + body + record(0x92)
    names = {"chartsheets/sheet1.bin": "Chart", "worksheets/sheet1.bin": "A"}
    sheets = b"".join(record(0x9C, bytes(8) + wide(part) + wide(names[part])) for part in parts)
    links = "".join(f'<Relationship Id="{part}" Target="{part}"/>' for part in parts)
    return zipped(
        {
            "xl/workbook.bin": sheets + record(0x90) + record(0x84),
            "xl/_rels/workbook.bin.rels": f"<r>{links}</r>",
            **{f"xl/{part}": content for part, content in parts.items()},
        }
    )


@pytest.mark.parametrize(
    ("write", "form"),
    [(xls, True), (xls, False), (xlsb, True), (xlsb, False), (ods, LIBREOFFICE_ERROR), (ods, EXCEL_ERROR)],
    ids=["xls formula", "xls value", "xlsb formula", "xlsb value", "ods of LibreOffice", "ods of Excel"],
)
def test_an_error_cell_of_another_workbook_gives_what_it_gives_in_csv(read, write, form):
    rows = [
        ["make", "year", "mileage_km", "status", "description", "margin"],
        ["Kia", "2018", "#DIV/0!", "", "Один хозяин. " * 20 + "Торг", ""],
        ["Kia", "2019", "70000", "#REF!", "", ""],
        ["Kia", "2020", "#N/A", "", "#Скидка!", "#DIV/0!"],
    ]
    cars, rejected = read(write(rows, form))

    assert [(car.year, car.mileage_km, car.description) for car in cars] == [(2020, None, "#Скидка!")]
    assert [(row.line, row.cause) for row in rejected] == [
        (row.line, f"sheet 'A': {row.cause}") for row in read("".join(",".join(r) + "\n" for r in rows))[1]
    ]


@pytest.mark.parametrize("form", [LIBREOFFICE_ERROR, EXCEL_ERROR], ids=["LibreOffice", "Excel"])
def test_an_open_document_names_its_errors_in_any_language(read, form):
    errors = ["#ДЕЛ/0!", "#WERT!", "Ошибка:502", "#Н/Д"]
    [car], rejected = read(
        ods([["make", "year", "id"], *(["Kia", 2019, each] for each in errors)], form, errors)
    )

    assert (car.make_original, car.year) == ("Kia", 2019)
    assert [row.line for row in rejected if "spreadsheet's error" in row.cause] == [2, 3, 4]


def test_an_open_document_may_state_its_type_last(read):
    [car], _ = read(ods([["make", "year"], ["Kia", 2019]], order=reversed))

    assert car.year == 2019


def test_a_sheet_that_is_a_chart_is_passed_over(read):
    [car], rejected = read(xlsb([["make", "year"], ["Kia", "2019"]], has_chart=True))

    assert (car.year, rejected) == (2019, [])


@pytest.mark.parametrize("code_page", [1251, 1252])
def test_the_code_page_of_a_workbook_in_unicode_is_ignored(read, code_page):
    settings = xls_record(0x42, struct.pack("<H", code_page))
    [car], _ = read(xls([["Марка", "Год"], ["Лада", "2019"]], settings=settings))

    assert (car.make_original, car.year) == ("Лада", 2019)


def test_an_error_in_a_chart_is_not_the_cell_in_its_place(read):
    [car], rejected = read(xls([["make", "year"], ["Kia", "2019"]], chart=[(1, 3, "#N/A")]))

    assert (car.year, rejected) == (2019, [])


@pytest.mark.parametrize("name", ["WORKBOOK", "BOOK"])
def test_an_old_workbook_may_name_its_stream_in_capitals(read, name):
    [car], _ = read(xls([["make", "year"], ["Kia", "2019"]], stream_name=name))

    assert car.year == 2019


def test_a_number_is_no_date_because_of_its_formats_id(read):
    own_format = xls_record(0x41E, struct.pack("<HHB", 52, 1, 0) + b"0")
    style = xls_record(0xE0, struct.pack("<HH16x", 0, 52))
    [car], _ = read(xls([["make", "year"], ["Kia", 2019]], settings=own_format + style))

    assert (car.year, car.month) == (2019, None)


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
        (workbook({"A": []})[:-200], "workbook file is damaged"),
        (zipped({"xl/workbook.xml": "<"}), "workbook file is damaged"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        (xls([], settings=xls_record(0x2F, bytes(54))), "password"),
        (
            zipped({"mimetype": ODS_TYPE, "META-INF/manifest.xml": "<m><manifest:encryption-data/></m>"}),
            "password",
        ),
    ],
    ids=["cut parquet", "cut workbook", "broken workbook", "password", "xls password", "ods password"],
)
def test_a_file_that_cannot_be_unpacked(read, content, cause):
    with pytest.raises(BadFile, match=cause):
        read(content)


def sheet_of(*contents):
    sheets = "".join(f'<sheet id="{place}"/>' for place in range(len(contents)))
    members = {
        "xl/workbook.xml": f"<book>{sheets}</book>",
        "xl/_rels/workbook.xml.rels": '<r><a Id="0" Target="0.xml"/><a Id="1" Target="/xl/1.xml"/></r>',
    }
    return zipped(members | {f"xl/{place}.xml": content for place, content in enumerate(contents)})


def row_of(*cells):
    return "<x:row>" + "".join(f'<x:c t="str"><x:v>{cell}</x:v></x:c>' for cell in cells) + "</x:row>"


def test_a_stray_cell_far_away_costs_only_its_row(read, table, clean):
    cars, [row] = read(workbook({"A": [*table, *[[]] * 10_000, [None] * 16_000 + ["x"]]}))

    assert (cars, row.line) == (clean[0], 10_004)


def test_a_sheet_without_a_table_is_not_read_to_its_end(read):
    notes = "<s>" + row_of("a" * 1_000, "b") * 3_000 + "<broken"
    [car], _ = read(sheet_of(notes, f"<s>{row_of('make', 'year')}{row_of('Kia', 2019)}</s>"))

    assert car.year == 2019


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ('<!DOCTYPE s [<!ENTITY a "b">]><s/>', "declares XML entities"),
        (f"<s>{row_of('a' * 5 * 2**20)}</s>", "row 1 has more than 4 MB"),
        ('<s><row><c t="s"><v>0</v></c></row></s>', "the string 0, which the workbook lacks"),
        ('<s><row><c r="ZZZ1"><v>0</v></c></row></s>', "16,384 columns"),
    ],
    ids=["entity", "long row", "no such string", "no such column"],
)
def test_a_sheet_past_a_limit(read, sheet, cause):
    with pytest.raises(BadFile, match=cause):
        read(sheet_of(sheet))


def test_a_sheet_that_is_held_whole_cannot_exhaust_memory(read):
    cell = '<table:table-cell table:number-columns-repeated="90" office:value-type="float" office:value="1"/>'
    row = f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>'
    members = {
        "mimetype": ODS_TYPE,
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<document><table:table table:name="A">{row}</table:table></document>',
    }
    with pytest.raises(BadFile, match="within 350 MB of memory"):
        read(zipped(members))


def test_a_caller_that_keeps_the_rows_bounds_them(tmp_path):
    (tmp_path / "book").write_bytes(sheet_of(f"<s>{row_of('a' * 2**20)}</s>"))

    with pytest.raises(UnreadableFile, match="more than 1 MB of text"):
        list(unpacking.unpack(tmp_path / "book", 2**20))


def test_parquet_rows_keep_their_numbers_across_slices(read):
    cars, [row] = read(
        parquet({"make": [None] * 9_000 + ["Kia", None], "year": [None] * 9_000 + [2019, 2020]})
    )

    assert (len(cars), row.line) == (1, 9_002)


def test_a_reader_that_stops_early_leaves_no_process(tmp_path):
    path = tmp_path / "cars"
    path.write_bytes(parquet({"make": ["Kia"] * 50_000, "mileage_km": range(50_000)}))
    before = set(psutil.Process().children())
    outcomes = read_file(path)
    next(outcomes)
    [unpacker] = set(psutil.Process().children()) - before
    outcomes.close()

    assert not unpacker.is_running()
