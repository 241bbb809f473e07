"""`python -m infra.serve_daemon ARGS…`: `dagster-daemon`, with its connections kept open."""

from dagster._daemon.cli import main

from infra.dagster_pool import keep_storage_connections

# The sensors' loop and the run queue's often look at the same moment.
KEPT_CONNECTIONS = 3

if __name__ == "__main__":
    keep_storage_connections(KEPT_CONNECTIONS)
    main()
