"""What starts work in Dagster."""
