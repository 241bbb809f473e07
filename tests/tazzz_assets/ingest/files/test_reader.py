import gzip
import json
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from resources.errors import UsageError
from resources.files.rows import RejectedRow
from tazzz_assets.ingest.files import documents, records
from tazzz_assets.ingest.files.reader import read_file
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.errors import BadFile, NoListings
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms.adapter import PlatformAdapter, Records

CAR = '{"make": "Kia", "year": 2019}'


class Lots(PlatformAdapter):
    """A platform whose export has the plain table's headings too."""

    def read_document(self, document):
        return Records(document.json["lots"], self.parse) if "lots" in (document.json or ()) else None

    def row_parser(self, headings, file_name):
        return self.parse if "lot" in headings else None

    def parse(self, item):
        return Listing(platform="encar", source_id=item["lot"], kind=RecordKind.SEARCH, power_hp=99_999)


@pytest.fixture
def lots(monkeypatch):
    for module in (records, documents):
        monkeypatch.setattr(module, "REGISTRY", [Lots()])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_the_table_as_json(read, table, clean, encoding):
    objects = [dict(zip(table[0], row, strict=True)) for row in table[1:]]
    lines = [json.dumps(one, ensure_ascii=False) for one in objects]

    for text in ("\r\n\r\n".join(lines), "[\n" + ",\n".join(lines) + "\n]", json.dumps(objects, indent=2)):
        assert read(text.encode(encoding)) == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"make": "Kia", "ye', "broken JSON"),
        ("[1]", "not a JSON object"),
        ('{"level": "info"}', "does not name a make"),
        ('{"make": "Kia", "year": Infinity}', "column 'year'"),
        ('{"make": "Kia", "year": ' + "9" * 5_000 + "}", "thousands of digits"),
        ('{"make": "Kia", "year": 2019, "x": ' + "[" * 100 + "]" * 100 + "}", "more than 100 levels"),
        ("[" * 100_000, "more than 100 levels"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_bad_json_line_costs_only_itself(read, line, cause, position):
    lines = [CAR, CAR]
    lines.insert(position, line)
    cars, [row] = read("\n".join(lines))

    assert (len(cars), row.line) == (2, position + 1)
    assert cause in row.cause


def test_what_postgres_cannot_store_is_cleaned_and_the_payload_is_kept(tmp_path):
    record = {"make": "Ki\0a", "year": 2019, "city": "\ud800", "extra": [1]}
    (tmp_path / "car").write_text(json.dumps(record))
    [car] = read_file(tmp_path / "car")

    assert (car.make_original, car.city) == ("Kia", None)
    assert json.loads(car.raw) == record


def test_the_platform_goes_to_rows_that_name_none(read):
    text = "platform,make,price\n,Kia,5000\ndrom,Kia,5000\n"

    assert [car.platform for car in read(text)[0]] == ["tazzz", "drom"]
    assert [(car.platform, car.price_currency) for car in read(text, "encar")[0]] == [
        ("encar", "KRW"),
        ("drom", "RUB"),
    ]
    with pytest.raises(UsageError, match="unknown platform 'ebay'"):
        read(text, "ebay")


@pytest.mark.usefixtures("lots")
@pytest.mark.parametrize(
    "text",
    [
        '{"lots": [{"lot": "7"}]}',
        "Title\nLot;Make;Year\n7;Kia;2019\n",
        '{"lots": [{"lot": "7"}]}\n{"lots": []}',
    ],
)
def test_a_platforms_own_file_stays_its_own_and_is_cleaned(read, text):
    [car], rejected = read(text, "drom")

    assert (car.platform, car.source_id, car.power_hp, rejected) == ("encar", "7", None, [])


@pytest.mark.usefixtures("lots")
def test_a_record_that_breaks_its_adapter_costs_only_itself(read):
    cars, [row] = read('{"lots": [{"lot": "1"}, {"x": 2}, {"lot": "3"}]}')

    assert len(cars) == 2
    assert row == RejectedRow(2, "the record has an unexpected shape: KeyError('lot')", b'{"x":2}')


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xef\xbb\xbf \n",
        b"make,year\n",
        b"[]",
        b"# Cars\n\n| make | year |\n|---|---|\n| Kia | 2019 |\n",
        b"# Cars\n\n```\nmake,year\nKia,2019\n```\n",
        b"[section]\nkey=value\n",
        b'{"level": "info"}\n{"level": "error"}\n',
        b"<html><body><h1>Cars</h1></body></html>",
        b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
        bytes(range(256)) * 10,
        gzip.compress(b"make,year\nKia,2019\n", mtime=0),
    ],
    ids=lambda content: repr(content[:12]),
)
def test_a_file_without_listings_is_skipped(read, content):
    with pytest.raises(NoListings):
        read(content)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"[\n{CAR},\n{CAR[:9]}", "broken JSON at line 3"),
        ("[" * 101 + "]" * 101, "more than 100 levels"),
        ('{"a":' * 100_000, "more than 100 levels"),
        ("<div>" * 100_000, "40,000 tags"),
    ],
    ids=["cut", "deep", "very deep", "deep page"],
)
def test_a_damaged_or_overdeep_document_is_refused(read, text, cause):
    with pytest.raises(BadFile, match=cause):
        read(text)


def test_the_size_limit_is_for_documents_and_not_for_lines(read, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 50)

    assert len(read(f"{CAR}\n" * 3)[0]) == 3
    with pytest.raises(BadFile, match="document may have"):
        read(f'{{"cars": [{CAR},{CAR}]}}')


def test_a_file_that_cannot_be_opened(tmp_path):
    with pytest.raises(BadFile, match="cannot be read: No such file"):
        list(read_file(tmp_path / "gone"))


@given(
    st.sampled_from(
        ['make;year;price\nЛада;2019;"5 000"\n' + "Kia;2018;1,2 млн\n", f"{CAR}\n{CAR}\n", f"[{CAR}]"]
    ),
    st.sampled_from(["utf-8", "utf-16", "cp1251"]),
    st.integers(0, 120),
    st.binary(max_size=4) | st.sampled_from([b'"', b"\r", b"\0", b";", b"{", b"\\ud800"]),
)
def test_damage_is_always_met_by_a_reader_that_expects_it(read, text, encoding, position, damage):
    content = text.encode(encoding)
    causes = []
    with suppress(NoListings):
        try:
            causes = [row.cause for row in read(content[:position] + damage + content[position + 1 :])[1]]
        except BadFile as error:
            causes = [str(error)]

    assert not [cause for cause in causes if "unexpected shape" in cause or not cause.isprintable()]


def test_the_real_recordings(recorded_files):
    counts = Counter((name, type(each)) for name, found in recorded_files.items() for each in found or ())
    skipped = {name for name, found in recorded_files.items() if found is None}

    assert not [name for name, kind in counts if kind is RejectedRow]
    assert (counts["avito/export.csv", Listing], counts["mobile_de/feed.csv", Listing]) == (16_679, 750)
    assert {
        "FORMATS.md",
        "expected.json",
        "encar/exchanges.jsonl",
        "che168/refusal/error_page.html",
    } <= skipped
    assert not [name for name in skipped if "/detail/" in name or "/search/" in name or "export" in name]
