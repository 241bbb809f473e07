"""Whole runs on dagster-celery, which is optional."""
