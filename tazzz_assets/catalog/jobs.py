import dagster as dg

from resources.dagster import KIND_TAG, Database
from tazzz_assets.cards.jobs import UPKEEP_KIND
from tazzz_assets.catalog.changes import prune_changes


@dg.op
def delete_seen_changes(context: dg.OpExecutionContext, database: Database) -> None:
    context.add_output_metadata({"deleted": prune_changes(database)})


@dg.job(run_tags={KIND_TAG: UPKEEP_KIND})
def prune_catalog_changes() -> None:
    """Deletes the changes that the API's column indexes have long since applied."""
    delete_seen_changes()
