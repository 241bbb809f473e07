import dagster as dg
import msgspec
from pydantic import Field

from resources.batches import commit_batch
from resources.orchestration import KIND_TAG, Database
from tazzz_assets.listings import corrections


class Edit(dg.Config):
    car_id: int
    values: dict[str, str] = Field(default={}, description="Column names and their values, as text.")
    reset: list[str] = Field(default=[], description="Columns whose correction to undo.")


@dg.op
def write_correction(context: dg.OpExecutionContext, config: Edit, database: Database) -> None:
    kept = commit_batch(
        database, lambda: corrections.correct_car(database, config.car_id, config.values, config.reset)
    )
    context.add_output_metadata({"corrections": msgspec.to_builtins(kept)})


@dg.job(run_tags={KIND_TAG: "correction"})
def correct_car() -> None:
    """Corrects a car for good, as `tazzz cars edit` does."""
    write_correction()
