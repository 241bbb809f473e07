"""The demo's news sources."""

from infra.demo.standins.news import CHANNEL
from resources.db.connections import Connection
from tazzz_assets.news.collecting.adding import add_source, move_source
from tazzz_assets.news.collecting.locations import Location
from tazzz_assets.news.collecting.sources import reset_sources


def add_demo_sources(conn: Connection, server_url: str) -> None:
    """The stand-ins' port changes at each start, so the sources of an earlier one are moved."""
    locations = {
        "demo-cars": Location(f"{server_url}/news/cars.xml", "rss"),
        "demo-tech": Location(f"{server_url}/news/tech.atom", "rss"),
        "demo-games": Location(f"{server_url}/news/games.json", "rss"),
        "demo-digest": Location(f"{server_url}/telegram/s/{CHANNEL}", "telegram"),
    }
    with conn.transaction():
        for slug, location in locations.items():
            move_source(conn, slug, location.url)
            add_source(conn, location, slug=slug)
        reset_sources(conn, list(locations))
