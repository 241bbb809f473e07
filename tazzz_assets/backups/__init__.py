"""Dumps of the database, and restoring them."""
