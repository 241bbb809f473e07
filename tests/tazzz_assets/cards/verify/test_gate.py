import pytest

from resources.settings.rollout import Surface
from tazzz_assets.cards.read.read_statistics import Tally, record_statement
from tazzz_assets.cards.verify.gate import FieldMismatch, judge_shadow_reads

TWO_DAYS = [0, 47.5, *range(1, 47, 2)]


def shadowed(conn, surface="list", hours_ago=TWO_DAYS, compared=400, mismatched=0, uncompared=0):
    """`compared` at each of the times, and `mismatched` of them all."""
    for number, hours in enumerate(hours_ago):
        conn.execute(
            "INSERT INTO card_reads (minute, surface, served, compared, mismatched, uncompared)"
            " VALUES (date_trunc('minute', now()) - %s * interval '1 hour', %s, 1000, %s, %s, %s)",
            [float(hours), surface, compared, 0 if number else mismatched, uncompared],
        )


@pytest.mark.parametrize(
    ("sample", "reason"),
    [
        ({"mismatched": 11}, "list: 99.89% matched, under 99.9%"),
        ({"compared": 119, "uncompared": 500}, "list: cards compared: 2,975, under the minimum of 3,000"),
        ({"hours_ago": range(30)}, "list: the sample spans 29.0 h, under the minimum of 47"),
        ({"hours_ago": [0, 47.5], "compared": 9000}, "list: hours with comparisons: 2, under the minimum"),
        ({"compared": 0, "uncompared": 500}, "list: no card read had a current stored card"),
        ({"compared": 0}, "no card was compared in the last 48 hours"),
        ({"hours_ago": range(49, 100)}, "no card was compared in the last 48 hours"),
    ],
)
def test_the_gate_says_why_it_does_not_pass(db, sample, reason):
    with db.transaction():
        shadowed(db, **sample)
    verdict = judge_shadow_reads(db)
    assert not verdict.passed
    assert [each[: len(reason)] for each in verdict.reasons] == [reason]


def test_it_passes_at_the_bar_and_a_large_surface_hides_no_small_one(db, tazzz):
    assert tazzz("cards", "gate").status == 1
    with db.transaction():
        shadowed(db, mismatched=10)
    outcome = tazzz("cards", "gate", "--json")
    expected = {"passed": True, "compared": 10_000, "matched_pct": 99.9, "span_hours": 47.5}
    assert (outcome.status, {name: outcome.json[name] for name in expected}) == (0, expected)
    assert [name for name, each in outcome.json["surfaces"].items() if each["passed"]] == ["list"]
    assert tazzz("cards", "gate").out.endswith("Passed for: list.\n")

    with db.transaction():
        shadowed(db, "personal", compared=10**6)
        shadowed(db, "full", mismatched=50)
    assert judge_shadow_reads(db).matched_pct > 99.99
    outcome = tazzz("cards", "gate")
    assert (outcome.status, outcome.out.splitlines()[-1]) == (1, "  full: 99.5% matched, under 99.9%")


def test_flushes_add_up_to_counts_by_field_and_a_few_cars(db, tazzz):
    with db.transaction():
        for car_ids in ([9, 8, 7], [7, 6, 5, 4]):
            tally = Tally()
            for car_id in car_ids:
                tally.compare(car_id, b'{"year":1,"make":%d}' % (car_id == 9), b'{"year":2,"make":0}')
            db.execute(*record_statement({Surface.LIST: tally, Surface.FULL: tally}))
    verdict = judge_shadow_reads(db)
    assert verdict.differences == [FieldMismatch("year", 14, [4, 5, 6, 7, 8]), FieldMismatch("make", 2, [9])]
    assert db.execute("SELECT max(cardinality(sample_car_ids)) FROM card_differences").fetchone() == (5,)
    assert "Differed on full: year ×7 (sample cars: 4, 5, 6, 7, 8)" in tazzz("cards", "gate").out
