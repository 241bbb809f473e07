"""The way in for every process: start the database if it is ours, migrate it, connect."""

from pathlib import Path

from resources.database import Connection, connect, database_url
from resources.migrations import migrate
from resources.settings import Settings
from tazzz_assets.cards.versions import activate_first_builder
from tazzz_assets.money.market_costs import adopt_first_market_costs

MIGRATIONS = Path(__file__).with_name("migrations")


def migrate_database(conn: Connection) -> list[str]:
    applied = migrate(conn, MIGRATIONS)
    activate_first_builder(conn)
    return applied


def prepare_database(settings: Settings) -> str:
    url = database_url(settings)
    with connect(url) as conn:
        migrate_database(conn)
        adopt_first_market_costs(conn, settings)
    return url
