"""The HTTP layer: it hands out stored cards and never imports Dagster."""
