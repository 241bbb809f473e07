"""One folder per capability: plain functions, their SQL, and assets.py or jobs.py for Dagster."""
