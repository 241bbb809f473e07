import dagster as dg
from pydantic import Field

from infra.preflight.machine import check_this_machine
from resources.dagster import KIND_TAG, Database, ProductSettings
from tazzz_assets.search.preflight import MAX_SEARCHES


class PreflightConfig(dg.Config):
    searches: int = Field(ge=1, le=MAX_SEARCHES)


@dg.op
def preflight(
    context: dg.OpExecutionContext, config: PreflightConfig, database: Database, settings: ProductSettings
) -> None:
    verdict = check_this_machine(database, settings, config.searches)
    metadata = {check.name: check.detail for check in verdict.checks} | {"notes": " ".join(verdict.notes)}
    if short := [check.name for check in verdict.checks if not check.is_ok]:
        raise dg.Failure(f"Short of {' and '.join(short)} for {config.searches:,} at once.", metadata)
    context.add_output_metadata(metadata)


@dg.job(run_tags={KIND_TAG: "platforms"})
def search_preflight() -> None:
    """Fails unless the pool, the memory and the connections can carry so many searches at once."""
    preflight()
