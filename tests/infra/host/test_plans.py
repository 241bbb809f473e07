import json
from decimal import Decimal

import psycopg
import pytest

from infra.host import plans
from infra.host.plans import PlanSnapshot, QueryMeasurement, choose_values, hottest_statements
from resources.settings import Settings
from tazzz_assets.cards.read.selection import Statement
from tests.fixtures.cars import listing, save, save_many, value


def test_two_saves_show_a_lost_index_and_ask_the_same_questions(tazzz, db):
    assert "no active car" in tazzz("host", "plans").err
    save_many(db, 40)
    db.execute(f"ALTER DATABASE {db.info.dbname} SET enable_seqscan = off")
    first = tazzz("host", "plans", "--save", "a.json", "--runs", 7, "--cost", 900, "--json").json
    db.execute("DROP INDEX cars_by_likeness")
    db.execute("UPDATE parsed_cars SET make = 'Kia' WHERE id > 5")
    assert "new plan" in tazzz("host", "plans", "--compare", "a.json", "--save", "b.json", "--runs", 7).out

    report = tazzz("host", "plans", "--compare", "a.json", "b.json", "--json").json

    assert len(first["median_ms"]) == len(first["trials"]["900"]) == len(report["comparison"]) == 8
    lost = {each["query"]: each["lost_steps"] for each in report["comparison"]}
    assert "cars_by_likeness" in str(lost["similar_cars"])
    assert report["other_changes"] == []
    assert tazzz("host", "plans", "--save", "a.json").status == 2


def test_every_statement_finds_cars_with_the_values_taken_from_the_data(db):
    save_many(db, 5, price_currency="RUB", price_amount=Decimal(2_000_000), country="RU")
    save(db, listing("other", price_currency="RUB", price_amount=Decimal(2_000_000), country="RU"))
    db.execute("UPDATE parsed_cars SET make = 'Kia' WHERE source_id = 'other'")
    db.execute("UPDATE parsed_cars SET body_class = 'sedan'")

    def car_ids(statement):
        return [row[0] for row in db.execute(*statement) if row[0]]

    statements = hottest_statements(db, choose_values(db), Settings(_env_file=None))

    assert [name for name, each in statements.items() if not car_ids(each)] == []
    assert car_ids(statements["make_and_budget_page"]) == [1, 2, 3, 4, 5]


def test_measuring_cannot_write_and_keeps_its_cost_to_itself(db):
    save_many(db, 1)
    own_cost = value(db, "SHOW random_page_cost")
    probe = Statement("SELECT FROM generate_series(1, current_setting('random_page_cost')::int)", {})

    by_cost = plans.measure(db, {"probe": probe}, [3, 9], 7, str)

    assert [each["probe"].plan["Plan"]["Actual Rows"] for each in by_cost.values()] == [3, 9]
    assert value(db, "SHOW random_page_cost") == own_cost
    with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
        plans.measure(db, {"write": Statement("DELETE FROM parsed_cars", {})}, [1], 7, str)


def test_a_statement_that_times_out_is_not_run_again(db, monkeypatch):
    monkeypatch.setattr(plans, "TIMEOUT_SECONDS", 0.2)

    (slow,) = plans.measure(db, {"slow": Statement("SELECT pg_sleep(60)", {})}, [1], 7, str)[1].values()

    assert (slow.steps, len(slow.runs_ms)) == ([], 1)


def timed(plan, *runs_ms):
    return QueryMeasurement([plan], list(runs_ms), 0, 0, {})


@pytest.mark.parametrize(
    ("count", "page", "advised"),
    [
        (timed("index", 4, 5, 6), timed("index", 1, 1, 1), 1.1),
        (timed("scan", 4, 5, 6), timed("index", 1, 1, 1), None),  # The same plan: a quiet moment.
        (timed("index", 4, 5, 60), timed("index", 1, 1, 1), None),  # The runs overlap.
        (timed("index", 45, 45, 45), timed("index", 1, 1, 1), None),  # A tenth is too little.
        (timed("index", 4, 5, 6), timed("scan", 3, 3, 3), None),  # Another query pays for it.
    ],
)
def test_advice_needs_a_new_plan_that_wins_beyond_noise_and_none_that_loses(count, page, advised):
    queries = {"count": timed("scan", 48, 50, 52), "page": timed("index", 1, 1, 1)}

    assert (
        plans.best_cost(PlanSnapshot(None, 0, {}, None, queries, {1.1: {"count": count, "page": page}}))
        == advised
    )


def test_another_file_is_not_taken_for_a_save(tazzz, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"queries": 1}))

    assert "is not a save" in tazzz("host", "plans", "--compare", "a.json", "a.json").err
