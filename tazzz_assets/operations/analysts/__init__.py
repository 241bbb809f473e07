"""Exports and read-only access."""
