"""When each platform and source last gave a complete list. An older record cannot put a car on sale."""

from datetime import datetime
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.listings.identity import is_platform_id
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.times import NEVER

QUERIES = load_queries(__file__)


class LatestLists(NamedTuple):
    observed_at: dict[tuple[str, str | None], datetime]  # By platform and source.

    def latest_of(self, platform: str, source_name: str | None) -> datetime:
        return self.observed_at.get((platform, source_name), NEVER)

    def latest_for(self, car: Car) -> datetime:
        """The time of the latest list that would have had the car, were it on sale."""
        if car.is_synthetic:
            return NEVER
        platform_list = (
            self.latest_of(car.platform, None) if is_platform_id(car.platform, car.source_id) else NEVER
        )
        return max(platform_list, self.latest_of(car.platform, car.source_name))


def read_latest_lists(conn: Connection) -> LatestLists:
    return LatestLists({(platform, name): time for platform, name, time in conn.execute(QUERIES["read"])})


def note_list(conn: Connection, platform: str, source_name: str | None, observed_at: datetime) -> None:
    conn.execute(QUERIES["note"], [platform, source_name, observed_at])
