"""A Postgres server that lives in the home, for machines that are given no database."""

from resources.embedded.server import EmbeddedPostgres as EmbeddedPostgres  # FORWARD
