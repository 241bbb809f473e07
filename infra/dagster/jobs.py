"""The jobs whose work lives under `infra`: the search preflight and the generator."""

import dagster as dg
from pydantic import Field

from infra.demo.generator.population import MAX_CARS, generate_cars, remove_generated
from infra.processes.preflight import MAX_SEARCHES, check_this_machine
from resources.dagster import (
    Database,
    Pool,
    ProductSettings,
    Runner,
    one_op_job,
    report_saved_cars,
)


class PreflightConfig(dg.Config):
    searches: int = Field(ge=1, le=MAX_SEARCHES)


@one_op_job(Pool.PLATFORMS, op_name="preflight")
def search_preflight(
    context: dg.OpExecutionContext, config: PreflightConfig, database: Database, settings: ProductSettings
) -> None:
    """Fails unless the pool, the memory and the connections can carry so many searches at once."""
    verdict = check_this_machine(database, settings, config.searches)
    metadata = {check.name: check.detail for check in verdict.checks} | {"notes": " ".join(verdict.notes)}
    if short := [check.name for check in verdict.checks if not check.is_ok]:
        raise dg.Failure(f"Short of {' and '.join(short)} for {config.searches:,} at once.", metadata)
    context.add_output_metadata(metadata)


class Generation(dg.Config):
    count: int = Field(default=1000, ge=0, le=MAX_CARS)
    seed: int | None = Field(default=None, description="The same seed gives the same cars.")


@one_op_job(Pool.IMPORT, op_name="add_synthetic_cars")
def generate_synthetic_cars(context: dg.OpExecutionContext, config: Generation, database: Database) -> None:
    """Adds synthetic cars, as `tazzz generate` does."""
    counts = generate_cars(database, config.count, config.seed)
    context.add_output_metadata(counts)
    if counts["created"] or counts["updated"]:
        report_saved_cars(context, counts)


@one_op_job(Pool.IMPORT)
def remove_synthetic_cars(context: dg.OpExecutionContext, runner: Runner) -> None:
    """Deletes every synthetic car, as `tazzz generate --remove` does."""
    counts = {"removed": remove_generated(runner)}
    context.add_output_metadata(counts)
    if counts["removed"]:
        report_saved_cars(context, counts)
