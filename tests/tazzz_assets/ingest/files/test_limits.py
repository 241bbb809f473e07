"""Input that would stall or swell a reader, and seeded damage to what each reader takes."""

import json
from contextlib import suppress
from random import Random

import httpx
import pytest

from resources.errors import OperatorError
from resources.files import rows
from resources.files import text as text_module
from resources.files.rows import RejectedRow
from resources.files.text import UnreadableFile
from resources.parsing import PastLimit
from tazzz_assets.configurations.files import read_sheets
from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.ingest.delivery import read_price_list
from tazzz_assets.ingest.files import documents
from tazzz_assets.ingest.files.reader import read_file
from tazzz_assets.ingest.glossary.importer import read_glossary_file
from tazzz_assets.listings.errors import BadFile, NoListings
from tazzz_assets.listings.values import whole as whole_number
from tazzz_assets.money.rate_files import BadRatesFile, NoRates, read_rates_file
from tazzz_assets.news.collecting.adding import read_opml
from tazzz_assets.news.collecting.entries import UnreadableReply
from tazzz_assets.news.collecting.feeds import read_feed
from tazzz_assets.platforms.adapter import PlatformReply
from tazzz_assets.platforms.registry import REGISTRY
from tests.fixtures.mutation import mutated

CAR = '{"make": "Kia", "year": 2019}'


def read_glossary(path):
    return read_glossary_file(path, shipped_glossary())


def read_all_sheets(path):
    return list(read_sheets(path))


def series(cars, lines):
    return {"properties": [{"key": "a"}] * lines, "car_info": [{"car_id": 1, "info": {"a": 1}}] * cars}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input"


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1251"])
def test_a_json_list_past_the_limit_of_a_document_is_streamed(read, monkeypatch, codec):
    text = json.dumps(
        [{"id": number, "Марка": "Лада", "Год": 2019} for number in range(250)], ensure_ascii=False
    )
    whole = read(text)
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 50)

    assert (len(whole[0]), read(text.encode(codec))) == (250, whole)
    with pytest.raises(BadFile, match="broken JSON at line 2"):
        read(f"\n{text[:-1]}".encode(codec))


def test_a_list_of_millions_of_empty_lists_is_not_read_to_its_end(read):
    with pytest.raises(NoListings):
        read("[" + "[]," * 600_000 + "broken")


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [
        ("make,year\n", "a,b\n", ""),
        ("make,year\nKia,2019\n", "make,year\n", ""),
        ("make,year\nKia,2019\n", "Итого,5\n", ""),
        (f"[{CAR}", ",[]", "]"),
        (f"{CAR}\n{CAR}\n", "{}\n", ""),
        (f"{CAR}\n{CAR}\n", "# note\n", ""),
    ],
)
def test_a_file_of_hardly_any_cars_is_given_up(read, monkeypatch, start, row, end):
    monkeypatch.setattr(rows, "MAX_USELESS_ROWS", 20)

    read(start + row * 15 + end)
    with pytest.raises(BadFile, match="are not cars"):
        read(start + row * 50 + end)


def test_cars_make_room_for_rejects_and_a_large_row_takes_more(read, monkeypatch):
    monkeypatch.setattr(rows, "MAX_USELESS_ROWS", 60)

    assert len(read("make,year\n" + ("Kia,2019\n" + "a,b\n" * 9) * 20)[1]) == 180
    for row in ("a," * 1_600, "a," + "b" * 160_000):
        with pytest.raises(BadFile, match="are not cars"):
            read(f"make,year\n{row}\n")


def test_a_file_of_blank_lines_is_given_up(read, monkeypatch):
    monkeypatch.setattr(text_module, "MAX_BLANK_LINES", 100)

    assert len(read("make,year\n" + "Kia,2019\n\n,\n" * 100)[0]) == 100
    with pytest.raises(BadFile, match="are blank"):
        read("make,year\n" + ",\n" * 120)


def test_rows_that_each_leave_a_quote_open_are_given_up(read):
    with pytest.raises(BadFile, match="in hundreds of rows"):
        read("make,year\n" + ("a" * 900 + '","\n') * 1_200)


def test_a_record_past_the_limit_costs_only_itself(read):
    cars, [row] = read(f'[{CAR}, {{"make": "Kia", "year": 2019, "note": "{"x" * 6 * 2**20}"}}]')

    assert (len(cars), row.cause) == (1, "the record has more than 5 MB")


def test_nested_cards_cannot_multiply_a_page(read):
    with pytest.raises(BadFile, match="nested in one another"):
        read('<div class="area" data-car-seq="1">' * 60 + "x" * 100_000)


def test_a_fetched_page_lists_a_bounded_number_of_adverts():
    reply = PlatformReply(json.dumps({"SearchResults": [{}] * 1_001}).encode(), "")

    with pytest.raises(PastLimit, match="1,000 adverts"):
        REGISTRY.get("encar").protocol.read_page(reply, 1)


@pytest.mark.parametrize(
    ("read_path", "text", "cause"),
    [
        (read_all_sheets, lambda: json.dumps(series(1_000, 5_000)), "sheets would have more than"),
        (read_all_sheets, lambda: '{"sub_list": []}\n' * 10_001, "10,000 lines"),
        (read_all_sheets, lambda: '{"sub_list": [' + "[]," * 500_000 + "1]}", "1,000,000 values"),
        (read_all_sheets, lambda: ('{"sub_list": ["' + "," * 900_000 + '"]}\n') * 6, "5,000,000 values"),
        (read_glossary, lambda: "[" + "[]," * 500_000 + "[]]", "1,000,000 values"),
        (read_glossary, lambda: "term,translation" + ",x" * 999, "1,000 columns"),
        (read_glossary, lambda: "\n" * 2_500_001, "are blank"),
        (read_glossary, lambda: "1 color a -> b\n" + "#\n" * 100_000, "50,000 rows"),
        (read_opml, lambda: "<opml>" + "&" * 500_001, "500,000 ampersands"),
        (read_rates_file, lambda: "<ValCurs>" + "<a/>" * 100_000, "100,000 tags"),
    ],
)
def test_other_files_that_would_swell_are_refused(path, read_path, text, cause):
    path.write_text(text())

    with pytest.raises((BadFile, BadRatesFile, OperatorError), match=cause):
        read_path(path)


def test_spec_sheets_in_json_lines_may_pass_the_limit_of_a_document(path, monkeypatch):
    monkeypatch.setattr("tazzz_assets.configurations.files.MAX_DOCUMENT_BYTES", 200)
    monkeypatch.setattr("tazzz_assets.configurations.files.MAX_SHEET_CHARS", 70)
    path.write_text("\r".join(map(json.dumps, [series(1, 1)] * 5 + [series(1, 5)])), "utf-8-sig")
    *sheets, rejected = read_sheets(path)

    assert ([sheet.config_car_id for sheet in sheets], rejected) == (
        [1] * 5,
        "car 1: a sheet may have 70 characters",
    )


def test_a_number_of_thousands_of_digits_is_not_rounded():
    assert whole_number("9" * 5_000) is None


def test_markup_that_trips_the_feed_parser_is_refused():
    feed = b"<rss><channel><image><width>88</height></image></channel></rss>"

    with pytest.raises(UnreadableReply, match="markup is broken"):
        read_feed(feed, httpx.URL("http://127.0.0.1/"))


def read_listings(path):
    try:
        causes = [each.cause for each in read_file(path) if isinstance(each, RejectedRow)]
    except BadFile as error:
        causes = [str(error)]
    assert not [cause for cause in causes if "unexpected shape" in cause], path.read_bytes()


@pytest.mark.parametrize(
    ("read_path", "sample"),
    [
        (
            read_listings,
            "Марка;Год;Цена, тыс. руб.;Двигатель;Опции\nKia;03/2019;1,5;\"2.0 л / 150 л.с.\";['a']\n",
        ),
        (read_listings, '[{"id": 1, "make": "Kia", "year": 2019, "photos": ["http://a/1"], "mileage": 1.5}]'),
        (read_all_sheets, json.dumps(series(2, 2))),
        (read_all_sheets, '{"paramtypeitems": [{"paramitems": [{"valueitems": [{"specid": 1}]}]}]}'),
        (read_glossary, 'term,translation,domain\n天窗,"Люк",option\n'),
        (
            read_glossary,
            '{"color": {"白": "Белый"}, "items": [{"term": "a", "translation": "б"}, ["x", "я"]]}',
        ),
        (read_price_list, 'Город;Перевозчик;Цена, тыс. руб.\nМосква;"ТК";180,5\n'),
        (read_opml, '<?xml version="1.0"?><opml><outline text="a &amp; b" xmlUrl="http://a/?a=1&b"/></opml>'),
        (
            read_rates_file,
            '<ValCurs Date="01.05.2026"><Valute><CharCode>KRW</CharCode><Nominal>1000</Nominal>'
            "<Value>55,1</Value></Valute></ValCurs>",
        ),
        (
            lambda path: read_feed(path.read_bytes(), httpx.URL("http://127.0.0.1/")),
            '{"items": [{"id": 1, "url": "/a", "title": "&#1055;", "content_html": "<p>a</p>"}]}',
        ),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_damage_ends_in_a_result_or_a_refusal(path, read_path, sample):
    path.write_text(sample, "utf-8")
    read_path(path)
    for seed in range(100):
        path.write_bytes(mutated(Random(seed), sample.encode()))
        with suppress(BadFile, UnreadableFile, NoListings, BadRatesFile, NoRates, OperatorError):
            read_path(path)
