"""Metrics, alerts and housekeeping."""
