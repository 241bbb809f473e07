"""Dumps of the database with the home's files and photos, and restoring them."""
