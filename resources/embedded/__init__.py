"""A Postgres server that lives in the home, for machines that are given no database."""

from resources.embedded.binaries import OLDEST_MAJOR_VERSION
from resources.embedded.server import EmbeddedPostgres

__all__ = ["OLDEST_MAJOR_VERSION", "EmbeddedPostgres"]
