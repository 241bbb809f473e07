import json

import pytest

from infra.cli.main import COMMANDS, run
from tests.fixtures.cars import listing, queued, save, save_many, stored_card, value
from tests.fixtures.sheets import dongchedi_reply

TABLE = "Марка;Модель;Год;Цена\nТойота;Camry;2020;2 500 000 руб.\n"


@pytest.mark.parametrize("words", COMMANDS)
def test_every_command_has_help_and_takes_json(words, capsys):
    assert run([*words.split(), "--help"]) == 0
    assert "--json" in capsys.readouterr().out


def test_a_groups_help_describes_its_commands(capsys):
    assert run(["keys", "--help"]) == 0
    assert "List the developer keys." in capsys.readouterr().out


def test_import_reports_its_counts_and_a_skipped_file_is_no_fault(tazzz, tmp_path):
    (tmp_path / "cars.csv").write_text(TABLE, encoding="cp1251")
    (tmp_path / "notes.txt").write_text("Nothing to see.")
    outcome = tazzz("import", "cars.csv", "notes.txt", "--platform", "drom", "--json")
    counts = [outcome.json[name] for name in ("created", "updated", "unchanged", "rejected", "skipped_files")]
    assert (outcome.status, counts) == (0, [1, 0, 0, 0, 1])
    assert "notes.txt" in outcome.err
    shown = tazzz("cars", "show", 1, "--json").json
    assert (shown["platform"], shown["card"]["title"]) == ("drom", "Toyota Camry, 2020")


def test_configs_import_reads_a_file_in_the_given_encoding(tazzz, db, tmp_path):
    (tmp_path / "7.json").write_text(json.dumps(dongchedi_reply(7), ensure_ascii=False), encoding="gb18030")
    assert tazzz("configs", "import", "7.json", "--encoding", "klingon").status == 2
    assert tazzz("configs", "import", "7.json", "--encoding", "gb18030", "--legacy").status == 0
    assert "汽油" in value(db, "SELECT config_json || properties_json FROM car_configurations")


def test_a_rejected_row_gives_status_1_and_can_be_found(tazzz, tmp_path):
    (tmp_path / "cars.csv").write_text(TABLE + "Kia;Rio;\x1b[31mвчера;1\n")
    assert tazzz("import", "cars.csv").status == 1
    assert tazzz("cars", "rejects", "--json").json["items"][0]["line"] == 3
    listed = tazzz("cars", "rejects").out
    assert "cars.csv, line 3: " in listed
    assert "\x1b" not in listed


@pytest.mark.parametrize(
    "arguments",
    [["import"], ["import", "absent.csv"], ["generate"], ["generate", "-5"], ["cars", "show", "x"], ["nope"]],
)
def test_wrong_usage_gives_status_2_and_one_line(tazzz, arguments):
    outcome = tazzz(*arguments, "--json")
    assert (outcome.status, len(outcome.err.splitlines()), list(outcome.json)) == (2, 1, ["error"])


def test_cars_show_gives_the_source_link(tazzz, db):
    save(db, listing())
    assert tazzz("cars", "show", 1).json["site_url"] == "https://adverts.example/1"
    assert tazzz("cars", "show", 2)[::2] == (1, "tazzz: There is no car 2.\n")


def test_status_shows_what_is_behind_and_rebuild_catches_up_without_a_daemon(tazzz, db):
    save_many(db, 3)
    db.execute("UPDATE parsed_cars SET price_amount = 10000000 WHERE id = 1")
    db.execute("UPDATE card_rebuild_outbox SET queued_at = now() - interval '10 minutes'")
    db.execute("DELETE FROM card_projections WHERE car_id = 2")
    status = tazzz("status", "--json").json
    names = ("cars", "cards", "stale_cards", "outbox_pending", "dead_letters")
    assert [status[name] for name in names] == [3, 2, 1, 1, 0]
    assert status["outbox_lag_seconds"] >= 600
    assert tazzz("cards", "rebuild", "--json").json["rebuilt"] == 2
    assert (queued(db), stored_card(db)["price_rub"]) == ([], 510_113)


def test_verify_gives_status_1_for_a_fault(tazzz, db):
    save(db, listing())
    db.execute("UPDATE card_projections SET card_feed = '{}'")
    assert [tazzz("cards", "verify").status for _ in range(2)] == [1, 0]


def test_generate_repeats_with_a_seed_and_removal_asks_first(tazzz, db):
    save(db, listing())
    assert [tazzz("generate", 20, "--seed", 1, "--json").json["created"] for _ in range(2)] == [20, 0]
    assert tazzz("generate", 5, "--json").json["created"] == 5
    assert tazzz("generate", "--remove").status == 2
    assert value(db, "SELECT count(*) FROM parsed_cars") == 26
    assert tazzz("generate", "--remove", "--json", typed="y\n").json == {"removed": 25}
    assert value(db, "SELECT array_agg(car_id) FROM card_projections") == [1]


def test_glossary_missing_lists_terms_by_frequency(tazzz, db):
    save(db, listing(1, color="뷁색"), listing(2, city="쀍시"), listing(3, city="쀍시"))
    terms = tazzz("glossary", "missing", "--json").json["items"]
    assert [(each["domain"], each["cars"]) for each in terms] == [("city", 2), ("color", 1)]


def test_db_migrate_activates_this_builder(tazzz, db, database_url):
    db.execute("UPDATE card_builder SET version = 0")
    assert tazzz("db", "url").out == f"{database_url}\n"
    assert tazzz("db", "migrate", "--json").json["builder_version"] == value(
        db, "SELECT version FROM card_builder"
    )
