import pytest

from tazzz_assets.ingest.files import decode_text

RUSSIAN = ["Лада,Веста,Орёл", "Kia,Rio,Уфа", "Kia,Rio,СПб", "ВАЗ,2107,МОСКВА", "бензин,автомат"]


@pytest.mark.parametrize("text", RUSSIAN)
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251"]
)
def test_a_few_russian_words_are_enough(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Марка;Модель\nЛада;Веста", "koi8_r"),
        ("Марка;Модель\nЛада;Веста", "cp866"),
        ("Kia;1\u00a0250\u00a0000 р.", "cp1251"),
        ("Citroën,Mégane,Köln,12 000 €", "cp1252"),
        ("动力类型,厂商,名称,所在地\n汽油,北京奔驰,中型轿车,上海", "gb18030"),
        ("제조사,모델,연료\n현대,그랜저,가솔린\n기아,쏘렌토,디젤", "cp949"),
        ('<meta charset="gb2312"><p>奔驰', "gb18030"),
        ('<meta charset="gb2312"><p>奔驰', "utf-8"),
    ],
)
def test_other_encodings(text, encoding):
    assert decode_text(text.encode(encoding)) == text


def test_the_first_russian_word_may_come_late():
    assert decode_text(b"Kia,Rio\n" * 50_000 + "Лада".encode("cp1251")).endswith("Лада")


def test_one_damaged_byte_does_not_change_the_encoding():
    assert decode_text("Лада".encode() + b"\xff") == "Лада\ufffd"
