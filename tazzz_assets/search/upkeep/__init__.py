"""Saved searches and rechecks, which keep the catalogue fresh between visitors."""
