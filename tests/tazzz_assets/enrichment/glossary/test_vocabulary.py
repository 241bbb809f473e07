import pytest

from tazzz_assets.enrichment.glossary.vocabulary import (
    MAX_CACHE_ENTRIES,
    MAX_TEXT_CHARS,
    BadGlossary,
    Domain,
    Glossary,
    GlossaryEntry,
    bounded_cache,
    read_terms,
    shipped_glossary,
)
from tazzz_assets.enrichment.translation.names import resolve_names
from tazzz_assets.listings.codes import BodyClass
from tazzz_assets.listings.scripts import has_foreign
from tazzz_assets.vehicles.table import shipped_table


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return folder


def shipped_models():
    return {spelling.model for spellings in shipped_table().models.values() for spelling in spellings}


def test_files_of_a_domain_merge_however_they_were_saved(tmp_path):
    files = {
        "color.en.tsv": "\ufeff# Note\r\n\r\nJet Black\tЧёрный\r\n",
        "color.ru.tsv": "жёлтый\tЖёлтый\nиной\t-",
    }
    glossary = Glossary(shipped_table(), read_terms(write(tmp_path, files)))
    values = [glossary.get(Domain.COLOR, term) for term in ("ＪＥＴblack", "ЖЕЛТЫЙ", "иной", "red")]
    assert values == ["Чёрный", "Жёлтый", "", None]
    assert glossary.get(Domain.TRIM, "Jet Black") is None


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"color.en.tsv": "red Красный"}, "color.en.tsv:1: expected 2 tab-separated columns"),
        ({"colour.en.tsv": "red\tКрасный"}, "colour.en.tsv: the name must start with one of"),
        ({"color.de.tsv": "Gold\tЗолотой", "color.en.tsv": "gold\tЗолото"}, "en.tsv:1: .* at color.de.tsv:1"),
    ],
)
def test_a_bad_term_file_is_named_with_its_line(tmp_path, files, message):
    with pytest.raises(BadGlossary, match=message):
        read_terms(write(tmp_path, files))


def test_later_entries_win_and_the_first_glossary_stays(glossary):
    layered = glossary.with_entries([GlossaryEntry(Domain.COLOR, "BLACK", "Вороной")])
    assert [layered.get(Domain.COLOR, term) for term in ("black", "흰색")] == ["Вороной", "Белый"]
    assert glossary.get(Domain.COLOR, "black") == "Чёрный"


def test_shipped_values_are_fit_to_show():
    glossary = shipped_glossary()
    assert [
        value for domain in Domain for value in glossary.table(domain).values() if has_foreign(value)
    ] == []
    assert set(glossary.table(Domain.BODY).values()) <= {"", *BodyClass}


def test_shipped_names_are_latin():
    assert [model for model in shipped_models() if not (model.make + model.name).isascii()] == []


def test_canonical_names_lead_back_to_themselves(glossary):
    names = {(model.make, model.name) for model in shipped_models()}
    assert [each for each in names if resolve_names(glossary, *each)[:2] != each] == []


def test_short_texts_are_remembered_up_to_a_bound_and_long_ones_never():
    calls = []
    length = bounded_cache(lambda text: calls.append(text) or len(text))
    long = "x" * (MAX_TEXT_CHARS + 1)
    assert [length(text) for text in ("ab", "ab", long, long)] == [2, 2, len(long), len(long)]
    assert calls == ["ab", long, long]

    for number in range(MAX_CACHE_ENTRIES):
        length(str(number))
    length("ab")
    assert calls.count("ab") == 2
