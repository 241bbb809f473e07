import json

import pytest

from tazzz_assets.cards.build.guard import HIDDEN
from tazzz_assets.configurations.parsing import wording
from tazzz_assets.configurations.parsing.consumers import (
    ANY_KEY,
    ENGINE_FIGURES,
    SERVED_SHEET,
    engine_figures,
    served_sheet,
)
from tazzz_assets.configurations.parsing.schema import MASK, unmarked
from tazzz_assets.configurations.parsing.wording import russian_copy
from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.listings.scripts import has_foreign
from tests.fixtures.sheets import cell, dongchedi_reply, real_sheets

GLOSSARY = shipped_glossary()


class Watched(dict):
    """Notes the path of every key that is asked for. Going through all keys counts as a read of `*`."""

    def __init__(self, content, path, reads):
        super().__init__({key: watched(each, (*path, key), reads) for key, each in content.items()})
        self.path, self.reads = path, reads


def _noting(name, takes_key):
    def method(self, *arguments):
        self.reads.add((*self.path, arguments[0] if takes_key else ANY_KEY))
        return getattr(dict, name)(self, *arguments)

    return method


for _name in ("get", "__getitem__", "__contains__", "pop", "keys", "values", "items", "__iter__", "copy"):
    setattr(Watched, _name, _noting(_name, _name in ("get", "__getitem__", "__contains__", "pop")))


def watched(value, path, reads):
    if isinstance(value, list):
        return [watched(each, path, reads) for each in value]
    return Watched(value, path, reads) if isinstance(value, dict) else value


def undeclared(reads, paths):
    def leads_to(read, path):
        return len(read) <= len(path) and all(
            step in (key, ANY_KEY) for key, step in zip(read, path, strict=False)
        )

    return {read for read in reads if not any(leads_to(read, path) for path in paths)}


def own_sheet(**cells):
    reply = dongchedi_reply(**cells)
    return reply["car_info"][0], reply["properties"]


def assert_reads_are_declared(sheets):
    # With no terms at all, every Russian copy is looked at too.
    for glossary in (GLOSSARY, type(GLOSSARY)(GLOSSARY.catalogue)):
        config_reads, properties_reads, engine_reads = set(), set(), set()
        for config, properties in sheets:
            values = watched(config, (), config_reads), watched(properties, (), properties_reads)
            served_sheet(*values, *values, glossary)
            engine_figures(watched(config, (), engine_reads))
        assert ("info", "fuel_form", "value") in engine_reads
        assert undeclared(config_reads, SERVED_SHEET.config_paths) == set()
        assert undeclared(properties_reads, SERVED_SHEET.properties_paths) == set()
        assert undeclared(engine_reads, ENGINE_FIGURES.config_paths) == set()
        sheets = sheets[-4:]


def test_consumers_read_only_the_keys_that_they_declare():
    assert_reads_are_declared([own_sheet()])


def test_so_they_do_on_the_real_sheets(shared_data):
    assert_reads_are_declared([found[0][2:] for found in real_sheets(shared_data)])


def test_a_read_outside_the_declaration_is_noticed():
    reads = set()
    config = watched(own_sheet()[0], (), reads)
    config["info"]["abs"].get("icon_url"), list(config.items())
    assert undeclared(reads, SERVED_SHEET.config_paths) == {("info", "abs", "icon_url"), (ANY_KEY,)}


def served(config, properties, config_ru=None, properties_ru=None):
    return json.loads(served_sheet(config, properties, config_ru, properties_ru, GLOSSARY))


def lines_of(sheet):
    return [line for section in sheet["sections"] for line in section["lines"]]


def test_lines_come_in_order_with_standard_optional_and_absent_told_apart():
    sheet = served(*own_sheet())
    assert (sheet["make"], sheet["model_year"], sheet["official_price"]["amount"]) == (
        "Volkswagen",
        2025,
        174_900,
    )
    titles = [section["title"] for section in sheet["sections"]]
    assert titles == ["Общие сведения", "Активная безопасность", "Пакеты опций"]
    lines = lines_of(sheet)
    assert [
        (each["value"], each["availability"], each["price"] and each["price"]["amount"]) for each in lines
    ] == [
        ("4 года или 100 000 км", None, None),
        (None, "standard", None),
        (None, "optional", 3000),
        (None, "absent", None),
        ("Подогрев", "standard", None),
        ("Подогрев руля, подогрев передних сидений", "optional", 12_000),
    ]
    assert [tuple(choice.values()) for choice in lines[4]["choices"]] == [
        ("Подогрев", "standard", None),
        ("Массаж", "optional", {"amount": 4000, "currency": "CNY"}),
        ("Вентиляция", "absent", None),
    ]
    assert (lines[5]["kind"], lines[5]["label"]) == ("package", "Зимний пакет")


@pytest.mark.parametrize(
    "stated",
    [
        "鲲 https://shop.example/a",
        "电话 +86 138 0013 8000",
        "그랜저\ue001\0",
        "鲲" * 50_000,
        ["鲲"],
        "\ud800",
    ],
    ids=["link", "phone", "korean", "long", "list", "surrogate"],
)
def test_no_value_brings_foreign_script_a_link_or_a_phone_number(stated):
    body = served_sheet(*own_sheet(period=cell(stated)), None, None, GLOSSARY).decode()
    assert not has_foreign(body)
    assert not any(part in body for part in ("example", "0013", "\\u0000"))


@pytest.mark.parametrize(
    ("copy", "shown"),
    [
        ("Крыло 2 птицы", "Крыло 2 птицы"),
        ("Крыло 3 птицы", "Kun 2"),
        ("Крыло 鲲 2", "Kun 2"),
        ("Wing 2", "Kun 2"),
    ],
)
def test_an_old_sites_copy_stands_in_only_for_an_unknown_term_and_only_if_it_is_sound(copy, shown):
    config, properties = own_sheet(period=cell("鲲 2"))
    config_ru = {"info": {"period": cell(copy), "heat": cell("Отопление", 3)}}
    lines = lines_of(served(config, properties, config_ru, properties[1:]))
    assert (lines[0]["value"], lines[4]["value"]) == (shown, "Подогрев")


def test_translated_package_keys_do_not_break_the_join():
    config, properties = own_sheet(冬季包_1=cell("鲲"))
    properties_ru = json.loads(json.dumps(properties, ensure_ascii=False).replace("冬季包", "Зима"))
    package = lines_of(served(config, properties, {"info": {"Зима_1": cell("Грелка")}}, properties_ru))[-1]
    assert (package["value"], package["availability"]) == ("Грелка", "optional")


def test_every_real_label_and_choice_is_translated_and_nearly_every_value(shared_data):
    labels, choices, values = set(), set(), set()
    for sheets in real_sheets(shared_data):
        for line in sheets[0].properties:
            labels.add(line["text"])
            choices.update(part["text"] for part in line["sub_list"] or ())
        for sheet in sheets:
            values.update(each["value"] for each in sheet.config.get("info", {}).values())
            for group in sheet.config.get("paramtypeitems", ()):
                labels.update(unmarked(each["name"]) for each in [group, *group["paramitems"]])
                values.update(unmarked(each["valueitems"][0]["value"]) for each in group["paramitems"])
    labels, choices, values = (
        {each for each in terms if has_foreign(each) and MASK not in each}
        for terms in (labels, choices, values)
    )
    assert len(labels) > 438
    assert [each for each in labels if not wording.label(GLOSSARY, each).is_translated] == []
    assert [each for each in choices if not wording.value(GLOSSARY, each).is_translated] == []
    romanised = [each for each in values if not wording.value(GLOSSARY, each).is_translated]
    print(f"{len(labels)} labels, {len(choices)} choices, {len(values)} values, {len(romanised)} romanised")
    assert len(romanised) <= len(values) // 100, romanised


def test_real_sheets_are_clean_and_the_same_with_the_old_forms_copies(shared_data):
    for sheets in real_sheets(shared_data):
        bodies = [served_sheet(*sheet[2:], None, None, GLOSSARY) for sheet in sheets]
        assert not any(
            has_foreign(text := body.decode()) or HIDDEN in text or MASK in text for body in bodies
        )
    for sheets in real_sheets(shared_data)[::5]:
        values = list(sheets[0][2:])
        copies = russian_copy(values, GLOSSARY)
        assert served_sheet(*values, *copies, GLOSSARY) == served_sheet(*values, None, None, GLOSSARY)
