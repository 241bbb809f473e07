"""Postgres: connections, pools, named queries, migrations, the batch runner, the queue and leases."""
