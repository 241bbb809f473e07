import io
import json
import os
import zipfile
from datetime import date, datetime

import fastexcel
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from resources.parsing import PastLimit, html_tree, json_text, xlsx
from resources.parsing.html_tree import parse_html, select
from resources.parsing.isolation import run_isolated
from resources.parsing.json_text import parse_json, stream_list
from resources.parsing.xml_tree import parse_xml


def numbered(pattern, count):
    return "".join(pattern.replace("#", str(number)) for number in range(count))


PARAGRAPHS = "<p>x" * 2_000
HOSTILE_PAGES = {
    "deep and long": (lambda: "<div>" * 19_000 + "<p></p>" * 1_000_000, "5,000,000 characters"),
    "long": (lambda: "<b></b>" * 20_001, "40,000 tags"),
    "deep": (lambda: "<div>" * 127, "128 levels"),
    "copied": (lambda: "<p>" + numbered("<b x=#>", 300) + PARAGRAPHS, "formatting tags"),
    "closed in a comment": (lambda: numbered("<b x=#><!--</b>-->", 300) + PARAGRAPHS, "formatting tags"),
    "closed in a value": (lambda: numbered('<b x=#><br y="</b>">', 300) + PARAGRAPHS, "formatting tags"),
    "closed in a table": (lambda: numbered("<b x=#><table></b></table>", 300) + PARAGRAPHS, "formatting"),
    "hidden by a quote": (lambda: f"<!--<i x='--><p>{numbered('<b x=#>', 300)}'>{PARAGRAPHS}", "formatting"),
    "long link": (lambda: f"<p><a href={'x' * 30_000}>{PARAGRAPHS}", "formatting tags"),
    "wide tag": (lambda: f"<p {numbered('a# ', 5_001)}>", "5,000 attributes"),
    "wide body": (lambda: numbered("<body a# b#>", 2_501), "5,000 attributes"),
    "attributes": (lambda: f"<br {numbered('a# ', 100)}>" * 1_001, "100,000 attributes"),
    "names": (lambda: numbered("<br a# b# c# d# e#>", 4_001), "20,000 names"),
    "unended": (lambda: "<a" * 100 + "x" * 300_000, "lack their >"),
}


@pytest.mark.parametrize(("page", "cause"), HOSTILE_PAGES.values(), ids=HOSTILE_PAGES)
def test_a_page_that_would_stall_or_swell_is_refused(page, cause):
    with pytest.raises(PastLimit, match=cause):
        parse_html(page())


def test_a_long_and_sloppy_page_is_read():
    card = '<li><a href="/#"><div><b id=#><img src=#>Kia</b></div></a><p><i class=icon>#<br>'
    page = parse_html("<script>for(i=0;i<a.length;i++)if(i<b )f('<b>')</script>" + numbered(card, 40) * 3)

    assert len(select(page, "li b")) == 120
    assert parse_html("<div>" * 126).body


def test_nested_matches_cannot_multiply_a_page():
    page = parse_html("<div>" * 60 + "x" * 100_000 + "<br>" * 5_001)

    with pytest.raises(PastLimit, match="nested in one another"):
        select(page, "div")
    with pytest.raises(PastLimit, match="5,000 elements"):
        select(page, "br")


PIECES = (
    "<b> <b/x> <i> </b> </i> <a> </a> <p> </p> <div> </div> <span> </span> <table> </table> <td>"
    " <svg> </svg> <!-- --> <style> </style> <br/y=' '> x"
)


@given(st.lists(st.sampled_from(PIECES.split()), max_size=30))
def test_the_parser_copies_no_more_than_was_foreseen(pieces):
    text = "<p>" + "".join(pieces) + "<p>x" * 50
    names, formatting = html_tree._scan_tags(text)
    copy_count = len(parse_html(text).css("a, b, i")) - len(formatting)

    assert copy_count * html_tree._NODE_CHARS <= html_tree._copied_chars(names, formatting)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda: "[" + "[]," * 500_000 + "[]]", "1,000,000 values"),
        (lambda: '"' + "x" * 2**24 + '"', "characters"),
        (lambda: "[" * 101 + "]" * 101, "100 levels"),
    ],
)
def test_json_that_would_swell_is_refused(text, cause):
    with pytest.raises(PastLimit, match=cause):
        parse_json(text())


@given(st.lists(st.sampled_from([*'[]{},:" \n1', '"a"', "[1,2]", '{"a":[]}', ",1", "null"]), max_size=40))
def test_a_streamed_list_is_what_the_whole_list_is(pieces):
    def outcome(parse):
        try:
            return parse()
        except json.JSONDecodeError as error:
            return error.lineno

    text = "[" + "1 ,\n" * 40 + "".join(pieces) + "]"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_text, "MAX_ITEM_CHARS", 100)
        streamed = outcome(lambda: [value for value, _ in stream_list(io.StringIO(text))])

    whole = outcome(lambda: json.loads(text))
    assert streamed == whole if isinstance(whole, list) else isinstance(streamed, int) and streamed > 40


@pytest.mark.parametrize("item", ['"' + "x" * 3_000_000 + '"', "[" + "1," * 600_000 + "1]"], ids=len)
def test_an_item_of_a_streamed_list_is_bounded(item):
    with pytest.raises(PastLimit, match="1,000,000 characters"):
        list(stream_list(io.StringIO(f"[1,{item}]")))


@pytest.mark.parametrize(
    "text",
    ['<!DOCTYPE a [<!ENTITY b "c">]><a/>', '<!DOCTYPE a [<!ATTLIST a b CDATA "c">]><a/>', "<a>" * 100_001],
    ids=["entity", "default attribute", "long"],
)
def test_xml_that_could_swell_is_refused(text):
    with pytest.raises(PastLimit):
        parse_xml(text)


def test_a_namespace_is_not_copied_into_names():
    assert parse_xml('<!DOCTYPE a><x:a xmlns:x="long"/>').tag == "x:a"


def test_an_isolated_parser_is_held_to_its_limits_and_replaced():
    process_id = run_isolated(5, os.getpid)
    with pytest.raises(RuntimeError, match="invalid literal"):
        run_isolated(5, int, "x")
    assert run_isolated(5, os.getpid) == process_id != os.getpid()

    with pytest.raises(PastLimit, match=r"0\.05 s of processor time"):
        run_isolated(0.05, sum, range(10**10))
    with pytest.raises(PastLimit, match="350 MB of memory"):
        run_isolated(5, bytes, 400 * 2**20)
    assert run_isolated(5, int, "7") == 7


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}, {"date_1904": True}], ids=str)
def test_a_streamed_workbook_reads_as_a_whole_one_does(options):
    values = [" a & <b>\r\n", "_x000D_", 0, -1.5, 0.1 + 0.2, 1e15, 123456789012, 1e-12, 1.396, True, False]
    moments = [date(2020, 3, 5), datetime.fromisoformat("1999-12-31 23:59:58")]
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet("Склад")
        sheet.write_row(1, 2, values)
        for column, shown in enumerate([14, "dd.mm.yyyy", "[$-419]mmmm yy;@", "h:mm"] * 2):
            sheet.write_datetime(2, column, moments[column // 4], book.add_format({"num_format": shown}))
        for column, shown in enumerate(['#,##0 "km"', "[Red]0.0\\ \\h\\p", "0%", "0.00E+00", "General", "@"]):
            sheet.write_number(3, column, 85000.5, book.add_format({"num_format": shown}))
        sheet.write_rich_string(4, 0, "Kia ", book.add_format({"bold": True}), "Rio")
        for column, result in enumerate([7, "text", "#DIV/0!"], 1):
            sheet.write_formula(4, column, "=A1", None, result)
        sheet.write_blank(5, 3, None, book.add_format({"bold": True}))
        sheet.write(6, 27, "far")
        book.add_worksheet().hide()
    whole = fastexcel.read_excel(content.getvalue()).load_sheet(
        0, header_row=None, skip_rows=0, dtypes="string"
    )

    def filled(rows):
        return {(row, column): cell for row, cells in rows for column, cell in enumerate(cells) if cell}

    streamed = {name: filled(rows) for name, rows in xlsx.read_sheets(zipfile.ZipFile(content))}
    assert streamed == {"Склад": filled(enumerate(whole.to_polars().rows(), 1)) | {(5, 3): "#DIV/0!"}}
