import io

import pytest

from resources.errors import UsageError
from resources.files.text import (
    ANY_LANGUAGE,
    RUSSIAN,
    OtherKindOfFile,
    UnreadableFile,
    check_encoding,
    decode_page,
    decode_text,
    detect_encoding,
    read_lines,
)

ROWS = ["Лада,Веста,Орёл", "Kia,Rio,Уфа", "Kia,Rio,СПб", "ВАЗ,2107,МОСКВА", "бензин,автомат,Kia", "Лада,1"]


@pytest.mark.parametrize("text", ROWS)
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251"]
)
def test_a_few_russian_words_are_enough(text, encoding):
    assert decode_text(text.encode(encoding), ANY_LANGUAGE) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Kia;1\u00a0250\u00a0000 р.", "cp1251"),
        ("Citroën,Mégane,Köln,12 000 €", "cp1252"),
        ("动力类型,厂商,名称,所在地\n汽油,北京奔驰,中型轿车,上海", "gb18030"),
        ("제조사,모델,연료\n현대,그랜저,가솔린\n기아,쏘렌토,디젤\n쌍용,티볼리,경유", "cp949"),
        ('<meta charset="gb2312"><p>奔驰', "gb18030"),
        ('<meta charset="gb2312"><p>奔驰', "utf-8"),
        ('<?xml version="1.0" encoding="koi8-r"?><p>Лада', "koi8_r"),
        ('<a encoding="base64">Цены на бензин', "cp1251"),
        ("make,city\nKia,Rio\n", "utf-16-le"),
        ("", "utf-8"),
    ],
)
def test_other_encodings(text, encoding):
    assert decode_text(text.encode(encoding), ANY_LANGUAGE) == text


@pytest.mark.parametrize("encoding", ["KOI8-R", "cp866", "mac_cyrillic", "utf-16-le"])
def test_any_other_encoding_can_be_named(encoding):
    text = "Марка;Модель\nЛада;Веста"
    assert decode_text(text.encode(encoding), RUSSIAN, check_encoding(encoding)) == text


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("宝马", "gb18030"), ("汽油", "gb18030"), ("현대", "cp949"), ("Лада", "koi8_r"), ("Лада", "cp866")],
)
def test_too_few_words_are_refused_and_not_misread(word, encoding):
    data = f"Kia,{word}\n".encode(encoding) * 100
    with pytest.raises(UnreadableFile, match="give --encoding"):
        decode_text(data, ANY_LANGUAGE)
    assert decode_text(data, ANY_LANGUAGE, encoding).startswith(f"Kia,{word}")


@pytest.mark.parametrize("encoding", ["cp1251", "koi8_r", "cp866"])
def test_a_russian_table_is_read_in_any_of_its_code_pages(encoding):
    text = "Марка;Модель;Год выпуска;Пробег, км;Цена;Город\nЛада;Веста;2021;41000;1 250 000 руб.;Казань\n"
    assert decode_text(text.encode(encoding), ANY_LANGUAGE) == text


def test_a_bom_outranks_a_named_encoding_so_that_a_folder_may_be_mixed():
    assert decode_text("Лада".encode("utf-8-sig"), RUSSIAN, "cp866") == "Лада"


def test_utf16_may_be_named_for_a_file_without_a_bom():
    stream = io.BytesIO("Лада\n".encode("utf-16-le"))
    encoding = detect_encoding(stream, RUSSIAN, check_encoding("UTF16"))
    assert [line.text for line in read_lines(stream, encoding)] == ["Лада\n"]


@pytest.mark.parametrize("name", ["russian", "base64", "idna", "", "a\0"])
def test_an_unknown_encoding_is_wrong_usage(name):
    with pytest.raises(UsageError, match="is not an encoding"):
        check_encoding(name)


def test_the_first_russian_word_may_come_late():
    assert decode_text(b"Kia,Rio\n" * 50_000 + "Лада".encode("cp1251"), ANY_LANGUAGE).endswith("Лада")


@pytest.mark.parametrize("padding", ["", " "])
def test_the_sample_does_not_end_inside_a_character(padding):
    text = padding + '{"厂商":"北京奔驰中型轿车"},' * 10_000
    assert decode_text(text.encode("gb18030"), ANY_LANGUAGE) == text


def test_one_damaged_byte_does_not_change_the_encoding():
    assert decode_text("Новая Лада".encode() + b"\xff", ANY_LANGUAGE) == "Новая Лада\ufffd"


def test_a_file_that_fits_no_candidate_names_the_flag():
    with pytest.raises(UnreadableFile, match="--encoding"):
        decode_text(b"make\n\x98\x81\xff\x98\n", ["cp1251", "gb18030"])
    with pytest.raises(OtherKindOfFile):
        decode_text(b"\0\0\xd8\xd8\0\0\xd8\xd8", ANY_LANGUAGE)


@pytest.mark.parametrize(
    ("text", "encoding", "content_type"),
    [
        ("<p>中古车", "gbk", "text/xml; charset=GB2312"),
        ("<p>Цены", "koi8_r", "text/html; charset=KOI8-R"),
        ("<p>Цены", "utf-8", "text/html; charset=iso-8859-1"),
        ('<meta charset="windows-1251">Цены', "cp1251", "text/html; charset=ISO-8859-1"),
        ('<meta charset="utf-8">Цены на бензин', "cp1251", "text/html; charset=?"),
    ],
)
def test_a_page_is_read_by_its_bytes_then_its_label_then_its_header(text, encoding, content_type):
    assert decode_page(text.encode(encoding), content_type) == text


def test_a_damaged_page_is_read_in_the_first_candidate():
    assert decode_page("奔驰".encode("gb18030") + b"\xff", "", ["gb18030"]) == "奔驰\ufffd"
