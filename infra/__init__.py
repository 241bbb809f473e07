"""What runs the product: the CLI, the supervisor, Dagster's definitions, migrations, benchmarks."""
