"""The ranges of row ids that partition the diet."""

from resources.db.connections import Connection
from tazzz_assets.cards.store.ranges import IdRange

RANGE_IDS = 2000
ALL_IDS = IdRange(0, 2**63 - 1)


def occupied_ranges(conn: Connection) -> list[IdRange]:
    numbers = conn.execute("SELECT DISTINCT id / %s FROM car_configurations ORDER BY 1", [RANGE_IDS])
    return [IdRange(number * RANGE_IDS, (number + 1) * RANGE_IDS - 1) for (number,) in numbers]
