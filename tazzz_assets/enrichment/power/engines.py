"""Moved to `vehicles`."""
