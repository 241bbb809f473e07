import dagster as dg
from pydantic import Field

from infra.demo.generator.population import MAX_CARS, generate_cars, remove_generated
from resources.dagster import KIND_TAG, Database, Runner


class Generation(dg.Config):
    count: int = Field(default=1000, ge=0, le=MAX_CARS)
    seed: int | None = Field(default=None, description="The same seed gives the same cars.")


@dg.op
def add_synthetic_cars(context: dg.OpExecutionContext, config: Generation, database: Database) -> None:
    context.add_output_metadata(generate_cars(database, config.count, config.seed))


@dg.op
def delete_synthetic_cars(context: dg.OpExecutionContext, runner: Runner) -> None:
    context.add_output_metadata({"removed": remove_generated(runner)})


@dg.job(run_tags={KIND_TAG: "import"})
def generate_synthetic_cars() -> None:
    """Adds synthetic cars, as `tazzz generate` does."""
    add_synthetic_cars()


@dg.job(run_tags={KIND_TAG: "import"})
def remove_synthetic_cars() -> None:
    """Deletes every synthetic car, as `tazzz generate --remove` does."""
    delete_synthetic_cars()
