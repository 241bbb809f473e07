from infra.benchmarks.workload import percentile
from tests.fixtures.cars import value


def test_benchmarks_report_figures_and_leave_the_operators_database_alone(tazzz, db):
    results = tazzz("bench", "import", "page", "--cars", 40, "--json").json
    assert (results["import"]["cars"], results["page"]["cars"]) == (40, 40)
    assert 0 < results["page"]["page_p50_ms"] <= results["page"]["page_p95_ms"]
    assert value(db, "SELECT count(*) FROM parsed_cars") == 0


def test_a_percentile_is_a_value_that_was_measured():
    assert [percentile(range(100, 0, -1), share) for share in (0.5, 0.95, 1)] == [50, 95, 100]
