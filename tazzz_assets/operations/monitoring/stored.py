"""The size of each thing that grows until it is pruned. No wide table is scanned, and no large folder."""

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.enrichment.photos.files import mirror_folder
from tazzz_assets.ingest.inbox_folder import Shelf
from tazzz_assets.operations.monitoring.folders import Size, folder_size

QUERIES = load_queries(__file__)


def stored_sizes(conn: Connection, settings: Settings, cars_count: int) -> dict[str, Size]:
    """Gone cars take their share of the tables of all `cars_count` cars."""
    ((posts, posts_bytes, rejects, rejects_bytes, gone, cars_bytes),) = conn.execute(QUERIES["sizes"])
    return {
        "posts": Size(posts, posts_bytes),
        "rejected_rows": Size(rejects, rejects_bytes),
        **{f"inbox_{shelf}": folder_size(settings.home / "inbox" / shelf) for shelf in Shelf},
        "gone_cars": Size(gone, cars_bytes * gone // max(cars_count, gone, 1), is_estimate=gone > 0),
        "photos": folder_size(mirror_folder(settings)),
    }
