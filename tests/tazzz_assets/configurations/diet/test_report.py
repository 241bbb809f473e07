import pytest

from tazzz_assets.configurations.storage.forms import NewSheet
from tests.fixtures.sheets import loaded, new_sheet, store

ABSTRACT = "properties.wiki_info.abstract"


def test_each_key_has_its_bytes_and_consumers_in_either_form(tazzz, db):
    config = '{"info":{"a":{"value":"1"}},"rating":{"stars":5}}'
    store(db, NewSheet(1, config))
    store(db, NewSheet(2, config), NewSheet(3, "{"), legacy=True)
    found = tazzz("configs", "inventory", "--json").json
    keys = {key.pop("path"): key for key in found["keys"]}
    assert (found["rows"], found["unreadable"], found["json_bytes"]) == (3, 1, 2 * len(config))
    assert keys["config.rating"] == {
        "bytes": 2 * len('"rating":{"stars":5},'),
        "share_pct": pytest.approx(100 * 21 / 49, abs=0.01),
        "rows": 2,
        "consumers": [],
        "is_kept": False,
        "is_new": True,
    }
    assert keys["config.info.*.value"]["consumers"] == ["served_sheet", "engine_figures"]
    assert "New key config.rating.stars" in tazzz("configs", "inventory").err
    decided = tazzz("configs", "inventory", "--leave-out", "config.rating", "--sample", 1, "--json").json
    assert (decided["rows"], decided["new_keys"]) == (1, [])


def test_a_key_added_later_comes_from_the_archive_and_is_not_cut_without_it(tazzz, db):
    store(db, new_sheet(1))
    assert tazzz("configs", "inventory", "--keep", ABSTRACT, "--json").json["operator_keys"] == [ABSTRACT]
    assert tazzz("configs", "diet", "--yes", "--json").json["slimmed"] == 1
    kept = {"abstract": "说明" * 60}
    assert loaded(db).values.properties[0]["wiki_info"] == kept
    tazzz("configs", "drop-archive", "--yes")
    tazzz("configs", "inventory", "--leave-out", ABSTRACT)
    assert tazzz("configs", "diet", "--yes", "--json").json["without_archive"] == 1
    assert loaded(db).values.properties[0]["wiki_info"] == kept


@pytest.mark.parametrize("arguments", [("--keep", "wiki_info"), ("--leave-out", "config.info")])
def test_a_bad_path_or_one_that_a_consumer_needs_is_refused(tazzz, arguments):
    outcome = tazzz("configs", "inventory", *arguments)
    assert (outcome.status, arguments[1] in outcome.err) == (2, True)
