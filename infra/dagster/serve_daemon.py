"""`python -m infra.dagster.serve_daemon ARGS…`: `dagster-daemon`, with its connections kept open."""

import os

# The sensors' loop and the run queue's often look at the same moment.
KEPT_CONNECTIONS = 3

if __name__ == "__main__":
    # A launch waits for the run's process to load Dagster. If it gave up before dagster.yaml's limit on
    # starting, the run would be launched twice and fail. Dagster reads the variable when it is imported.
    os.environ.setdefault("DAGSTER_GRPC_TIMEOUT_SECONDS", "300")
    from dagster._daemon.cli import main

    from infra.dagster.pool import keep_storage_connections

    keep_storage_connections(KEPT_CONNECTIONS)
    main()
