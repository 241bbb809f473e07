import json

import pytest
import xlsxwriter

from resources.errors import OperatorError
from tazzz_assets.enrichment.glossary.vocabulary import Domain, shipped_glossary
from tazzz_assets.enrichment.translation.names import resolve_names
from tazzz_assets.ingest.glossary.importer import read_glossary_file
from tazzz_assets.ingest.glossary.rows import MAX_ROWS
from tests.fixtures.cars import listing, queued, save, stored_card, value

PAIRS = {"청록색": "Бирюзовый, тёмный", "진주색": "Жемчужный"}
TSV = "청록색\tБирюзовый, тёмный\n진주색\tЖемчужный\n"


@pytest.fixture
def read(tmp_path):
    def read_content(content, encoding=None):
        (tmp_path / "terms").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_glossary_file(tmp_path / "terms", shipped_glossary(), encoding)

    return read_content


def of(checked, domain):
    return {entry.term: entry.value for entry in checked.entries if entry.domain is domain}


@pytest.mark.parametrize(
    "content",
    [
        TSV,
        TSV.encode("utf-16"),
        TSV.encode("cp949"),
        TSV.encode("gb18030"),
        TSV.replace("\n", "\r\n").encode("utf-8-sig"),
        '# mine\n청록색,"Бирюзовый, тёмный"\n\n진주색, Жемчужный',
        "Мой словарь;\nПеревод;Термин\nБирюзовый, тёмный;청록색\nЖемчужный;진주색\n",
        "sep=;\nTerm;Translation;Note\n청록색;Бирюзовый, тёмный;new\n진주색;Жемчужный\n",
        json.dumps(PAIRS),
        f"```json\n// mine\n{json.dumps(PAIRS)}\n```\n",
        json.dumps({"version": 1, "ru": {term: [text, 1] for term, text in PAIRS.items()}}),
        json.dumps(list(PAIRS.items())),
        "\n".join(json.dumps({"term": term, "ru": text}) for term, text in PAIRS.items()),
    ],
)
def test_a_term_without_a_domain_applies_everywhere(read, content):
    checked = read(content)
    assert checked.rejects == []
    assert [of(checked, domain) for domain in (Domain.MAKE, Domain.COLOR, Domain.BODY)] == [PAIRS, PAIRS, {}]


@pytest.mark.parametrize(
    "content",
    [
        "color\t청록색\tБирюзовый, тёмный\n진주색\tЖемчужный\tЦвет\n",
        "Домен;Термин;Перевод\ncolour;청록색;Бирюзовый, тёмный\ncolor;진주색;Жемчужный\n",
        json.dumps({"ru": {"color": PAIRS}}),
        "  1,200  color   청록색  ->  Бирюзовый, тёмный\n"
        " 3  color  진주색  ->  Jinjusaek\tЖемчужный\n2 of 2 shown.",
    ],
)
def test_a_domain_confines_a_term(read, content):
    checked = read(content)
    assert (of(checked, Domain.COLOR), len(checked.entries), checked.rejects) == (PAIRS, 2, [])


@pytest.mark.parametrize(("term", "encoding"), [("宝马", "gbk"), ("현대", "cp949")])
def test_a_short_file_in_an_east_asian_code_page_asks_for_its_name(read, term, encoding):
    content = f"{term},Name\n".encode(encoding)
    with pytest.raises(OperatorError, match="give --encoding"):
        read(content)
    assert of(read(content, encoding), Domain.MAKE) == {term: "Name"}


def test_a_workbook_is_read(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet("Цвета")
        for number, row in enumerate([("Термин", "Перевод"), *PAIRS.items(), ("금색", "金")]):
            sheet.write_row(number, 0, row)
    checked = read((tmp_path / "book.xlsx").read_bytes())
    assert (of(checked, Domain.COLOR), [reject.line for reject in checked.rejects]) == (PAIRS, [4])


def test_bad_rows_are_rejected_with_line_and_cause_and_the_rest_loads(read):
    rows = {
        "청록색,청록": "foreign script",
        "회색,": "translation is empty",
        ",Серый": "term is empty",
        "진주색,Другой": "line 1",
        "은색,Серебро,металл": "domain",
        "body,쿠페,Нечто": "not a body class",
        "???,Синий": "UTF-8",
        "금색,#N/A": "spreadsheet",
        f"{'가' * 301},Длинный": "300 characters",
        '"남색,Синий': "quote",
    }
    checked = read("\n".join(["진주색,Жемчужный", *rows, "body,네모,Фургон"]))
    assert [reject.line for reject in checked.rejects] == list(range(2, 12))
    assert [
        pair for pair in zip(rows.values(), checked.rejects, strict=True) if pair[0] not in pair[1].cause
    ] == []
    assert (of(checked, Domain.COLOR), of(checked, Domain.BODY)) == ({"진주색": "Жемчужный"}, {"네모": "van"})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("term,translation\n", "no terms"),
        ("domain,term\ncolor,Sand\n", "lack a term or a translation"),
        ("just words\n", "no line has a tab"),
        ('{"a": "b",\n}', "broken JSON at line"),
        ("[" * 100_000, "nested"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "an image"),
        ("a,\n" * (MAX_ROWS + 1), "50,000 rows"),
    ],
    ids=lambda each: each[:12],
)
def test_a_file_that_is_no_glossary_is_refused_whole(read, content, cause):
    with pytest.raises(OperatorError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "make", "model", "names"),
    [
        ("魔法,Magic\n飞毯,Carpet", "魔法汽车飞毯", "飞毯X1", ("Magic Qiche Carpet", "Carpet X1", None)),
        ("그랜저,Azera", "현대", "그랜저 (GN7)", ("Hyundai", "Azera", "sedan")),
        ("그랜저,Azera", "현대", "그랜저", ("Hyundai", "Azera", "sedan")),
        ("랜,Lan\n현대,Хёндэ", "현대", "그랜저", ("Hyundai", "Grandeur", "sedan")),
    ],
)
def test_entries_reach_makes_and_models(read, content, make, model, names):
    assert resolve_names(shipped_glossary().with_entries(read(content).entries), make, model)[:3] == names


def test_operators_files_load(shared_data):
    for name, least in {"zh_ru_options": 160, "zh_ru_spec_names": 250, "zh_car_terms": 250}.items():
        checked = read_glossary_file(shared_data / f"glossaries/{name}.json", shipped_glossary())
        assert len({entry.term for entry in checked.entries}) >= least


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_what_missing_prints_can_be_filled_in_and_imported_once(tazzz, db, tmp_path, flags):
    save(db, listing(1, color="뷁뷁", options=["뷃뷃"]), listing(2, color="Black Zork"), listing(3))
    printed = tazzz("glossary", "missing", *flags).out
    (tmp_path / "terms").write_text(printed.replace(stored_card(db)["color"], "Морская волна"))
    first = tazzz("glossary", "import", "terms", "--json")
    counts = [first.json[name] for name in ("stored", "not_filled_in", "rejected", "updated_cars")]
    assert (first.status, counts) == (0, [1, 2, 0, 1])
    assert (stored_card(db)["color"], queued(db)) == ("Морская волна", [])
    second = tazzz("glossary", "import", "terms", "--json").json
    assert (second["stored"], second["updated_cars"]) == (0, 0)
    assert value(db, "SELECT version FROM glossary_state") == 1


def test_the_command_names_a_rejected_line_and_fails(tazzz, tmp_path):
    (tmp_path / "terms").write_text("진주색,Жемчужный\n청록색,청록\n")
    outcome = tazzz("glossary", "import", "terms")
    assert (outcome.status, outcome.err.partition(":")[0]) == (1, "Rejected line 2")
