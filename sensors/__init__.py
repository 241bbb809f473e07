"""What starts work in Dagster: sensors and schedules. They only decide; the work happens in runs."""
