"""`tazzz db`."""

from infra.cli.common import JsonFlag, Switch, print_json, print_line, print_result
from infra.database import migrate_database, prepare_database
from resources.db.connections import connect, database_url
from resources.embedded import EmbeddedPostgres
from resources.settings import load_settings
from tazzz_assets.cards.store.versions import BUILDER_VERSION, activate_builder
from tazzz_assets.operations.analysts.grants import refresh_grants
from tazzz_assets.operations.analysts.role import open_to_analysts


def url(*, read_only: Switch = False, json: JsonFlag = False) -> None:
    """Print a libpq URL, as in: psql "$(tazzz db url)".

    Parameters
    ----------
    read_only
        An analyst's: no writing, no visitors' data or keys, and a statement timeout.
    """
    settings = load_settings()
    found = prepare_database(settings)
    if read_only:
        with connect(found) as conn:
            access = open_to_analysts(conn, settings)
        found = access.url
        for warning in access.warnings:
            print_line(warning, is_aside=True)
    if json:
        print_json({"url": found})
    else:
        print(found)


def migrate(*, json: JsonFlag = False) -> None:
    """Apply this release's migrations and make its card builder the active one."""
    with connect(database_url(load_settings())) as conn:
        applied = migrate_database(conn)
        activate_builder(conn)
        refresh_grants(conn)
    print_result({"applied": len(applied), "builder_version": BUILDER_VERSION}, json=json)


def stop(*, json: JsonFlag = False) -> None:
    """Stop this home's embedded database. A database named by TAZZZ_DATABASE_URL is left alone."""
    server = EmbeddedPostgres(load_settings().home)
    was_running = server.is_running()
    server.stop()
    if json:
        print_json({"stopped": was_running})
    else:
        print("Stopped the embedded database." if was_running else "The embedded database was not running.")
