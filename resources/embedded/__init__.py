"""A Postgres server that lives in the home, for machines that are given no database."""
