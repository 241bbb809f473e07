import dagster as dg

from infra.dagster.definitions import defs
from tazzz_assets.platforms.registry import REGISTRY
from tests.fixtures.cars import value


def test_lineage_runs_from_the_platforms_through_the_cars_to_the_cards():
    dg.Definitions.validate_loadable(defs)
    specs = {spec.key.to_user_string(): spec for spec in defs.resolve_all_asset_specs()}
    parents = {name: {dep.asset_key.to_user_string() for dep in spec.deps} for name, spec in specs.items()}
    assert parents["parsed_cars"] >= {f"platforms/{code}" for code in REGISTRY.codes}
    assert "parsed_cars" in parents["card_projections"]
    assert all(spec.description for spec in specs.values())


def test_an_import_run_reports_rows_and_columns_and_holds_a_lease(dagster, db, tmp_path):
    (tmp_path / "cars.csv").write_text("make,model,year\nKia,Rio,2020\nKia,Rio,x\n")
    result = dagster.run("import_listings", parsed_cars={"paths": [str(tmp_path / "cars.csv")]})
    metadata = {
        name: each.value
        for name, each in result.asset_materializations_for_node("parsed_cars")[0].metadata.items()
    }
    assert (metadata["dagster/row_count"], metadata["created"], metadata["rejected"]) == (1, 1, 1)
    columns = {column.name: column for column in metadata["dagster/column_schema"].columns}
    assert (columns["power_hp"].type, columns["power_hp"].description) == (
        "integer",
        "Metric horsepower, as stated.",
    )
    assert value(db, "SELECT holder FROM work_leases") == result.run_id


def test_the_other_commands_have_jobs_too(dagster, db):
    dagster.run("generate_synthetic_cars", add_synthetic_cars={"count": 3})
    db.execute("DELETE FROM card_projections")
    dagster.run("import_rates", exchange_rates={"paths": []})
    dagster.run("verify_cards")
    assert value(db, "SELECT count(*) FROM card_projections") == 3
    dagster.run("remove_synthetic_cars")
    assert value(db, "SELECT count(*) FROM parsed_cars") == 0
