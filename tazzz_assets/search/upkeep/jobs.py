import dagster as dg
import msgspec

from resources.dagster import KIND_TAG, Database, ProductSettings
from resources.db.connections import database_url
from tazzz_assets.search.platforms.gateway import Gateway
from tazzz_assets.search.upkeep import rechecks
from tazzz_assets.search.upkeep.line import forget_line
from tazzz_assets.search.upkeep.saved import start_saved


class RecheckConfig(dg.Config):
    # Scan the cars now, in place of going on from the last scan.
    rescan: bool = False


class SavedSearchConfig(dg.Config):
    name: str


@dg.op
def recheck(
    context: dg.OpExecutionContext, config: RecheckConfig, database: Database, settings: ProductSettings
) -> None:
    if config.rescan:
        forget_line(database)
    with Gateway(database_url(settings), settings) as gateway:
        results = rechecks.recheck_cars(database, settings, gateway)
    metadata = msgspec.to_builtins(results)
    if stops := [f"{code}: {each.stopped_because}" for code, each in results.items() if each.stopped_because]:
        raise dg.Failure(f"Rechecks stopped. {'; '.join(stops)}", metadata)
    context.add_output_metadata(metadata)


# A kind of its own: it mostly waits, for minutes, and other work must not wait with it.
@dg.job(run_tags={KIND_TAG: "recheck"})
def recheck_cars() -> None:
    """Retires the cars that are confirmed gone, and asks for the longest unseen, after every visitor."""
    recheck()


@dg.op
def open_saved_search(
    context: dg.OpExecutionContext, config: SavedSearchConfig, database: Database, settings: ProductSettings
) -> None:
    with database.transaction():
        session_id = start_saved(database, settings, config.name)
    context.add_output_metadata({"search": session_id})


@dg.job(run_tags={KIND_TAG: "platforms"})
def start_saved_search() -> None:
    """Starts a saved search now. It then runs as `live_search`."""
    open_saved_search()
