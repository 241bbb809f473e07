import json

import pytest

from resources.files.spool import open_spool
from resources.files.tables import HEAD_LINES
from resources.workers import Workers
from tazzz_assets.ingest.importing import pieces, reading
from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.importing.options import checked_options
from tests.fixtures.cars import value

HEADER = "id,make,year,price,description"
PIECE_LINES = 60
ROWS = [f"{number},Kia,2020,{900_000 + number},Один хозяин" for number in range(HEAD_LINES + 150)]
OBJECTS = [
    json.dumps({"id": number, "make": "Kia", "year": 2020, "description": 'Диски 17"'})
    for number in range(len(ROWS))
]


def with_lines(lines, place, *inserted):
    return [*lines[:place], *inserted, *lines[place:]]


# Each has its lines, and whether its pieces must be enough.
FILES = {
    "csv": ([HEADER, *ROWS], True),
    "json lines": (with_lines(OBJECTS, 300, "[broken"), True),
    "notes": (
        ["Выгружено 05.03.2024", HEADER, *with_lines(ROWS, 280, "7,Kia,x,1"), "Выгружено 06.03.2024"],
        True,
    ),
    "cells of several lines": (
        [HEADER, *(f'{row[: -len("Один хозяин")]}"Один\rхозяин\n"' for row in ROWS)],
        True,
    ),
    "other headings": ([HEADER, *with_lines(ROWS, 230, "id,make,year,mileage_km,color")], False),
    "stray quotes": (
        [
            HEADER,
            *with_lines(ROWS, 230, '0,Kia,2020,1,17"', '1,Kia,2020,1,"a', *"b" * 45, '"', '2,Kia,2020,1,18"'),
        ],
        False,
    ),
    "mostly rejects": ([HEADER, *ROWS[:280], *["1,Kia,x,1"] * 90], False),
    "a json list": (["[", *(f"{each}," for each in OBJECTS), OBJECTS[0], "]"], False),
}


def read(path, workers):
    options = checked_options(None, None, None, None, None)
    with open_spool(path.parent) as spool:
        chunks = [chunk for _, chunk in reading.read_files(Workers(None, workers), spool, [path], options)]
        listings = [(*each[:-2], spool.read(each[-2:])) for chunk in chunks for each in chunk.listings]
    (survey,) = filter(None, (chunk.survey for chunk in chunks))
    return (
        listings,
        [reject for chunk in chunks for reject in chunk.rejects],
        survey,
    )


@pytest.mark.parametrize("name", FILES)
def test_a_file_read_in_pieces_gives_what_it_gives_whole(name, tmp_path, monkeypatch):
    lines, is_read_in_pieces = FILES[name]
    path = tmp_path / "cars.txt"
    path.write_bytes("\r\n".join([*lines, ""]).encode("cp1251" if name == "notes" else "utf-8"))
    whole = read(path, 1)
    assert len(whole[0]) >= 280
    monkeypatch.setattr(pieces, "PIECE_LINES", PIECE_LINES)
    monkeypatch.setattr(reading, "MIN_CUT_FILE_BYTES", 0)
    if is_read_in_pieces:
        monkeypatch.delattr(reading, "read_chunks")
    assert len(pieces.cut_file(path, None)) > 1
    assert read(path, 2) == whole


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_LINES", PIECE_LINES)
    monkeypatch.setattr(reading, "MIN_CUT_FILE_BYTES", 0)


def test_a_reject_at_a_cut_does_not_hide_that_the_headings_have_changed(tmp_path, small_pieces):
    lines = ["id,make,year,price_rub,mileage_km", *(f"{n},Kia,2020,900000,50000" for n in range(230))]
    lines += ["id,make,year,mileage_km,price_rub", *(f"{n},Kia,2020,50000,900000" for n in range(230, 420))]
    path = tmp_path / "cars.csv"
    path.write_text("\n".join(lines))
    lines[pieces.cut_file(path, None)[1].start.line - 1] += ",a stray cell"
    path.write_text("\n".join(lines))
    assert read(path, 2)[:2] == read(path, 1)[:2]


def test_a_file_that_is_replaced_between_its_pieces_gives_no_car(db, tmp_path, small_pieces, monkeypatch):
    path, newer = tmp_path / "cars.csv", tmp_path / "newer.csv"
    path.write_text("\n".join([HEADER, *ROWS]))
    newer.write_text("\n".join([HEADER, *ROWS[:-1], f"0{ROWS[-1]}"]))
    monkeypatch.setattr(reading, "cut_file", lambda *given: (pieces.cut_file(*given), newer.replace(path))[0])
    report = import_paths(db, [path], source="dealer", workers=2)
    assert "changed while it was read" in report.first_rejects[-1].cause
    assert value(db, "SELECT count(*) FROM parsed_cars") == report.records == 0
