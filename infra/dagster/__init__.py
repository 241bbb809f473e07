"""Dagster's definitions and instance, and the processes that serve them."""
