# Dagster's instance. `tazzz up` adds storage in Postgres; Dagster's own commands read it
# through the link at the root.
telemetry:
  enabled: false
nux:
  enabled: false

run_coordinator:
  module: infra.dagster.run_control
  class: RunCoordinator
  config:
    dequeue_interval_seconds: 1
    # A run that is due while the code server restarts goes back into the queue.
    max_user_code_failure_retries: 5
    user_code_failure_retry_delay: 5

run_launcher:
  module: infra.dagster.search_worker.launcher
  class: RunLauncher

concurrency:
  runs:
    # It would count the searches that the search worker forks, which have an admission of their own.
    max_concurrent_runs: -1
    tag_concurrency_limits:
      # Every run but those searches. More than there are kinds; the connection budget counts on this number.
      - { key: tazzz/queued, limit: 24 }
      # One of each, so that no kind of work can take the drain's place.
      - { key: tazzz/kind, value: { applyLimitPerUniqueValue: true }, limit: 1 }
      # One range at a time of a backfill that is launched in the UI.
      - { key: dagster/backfill, limit: 1 }

# Each thread of the daemon may hold a connection.
backfills: { use_threads: false }

run_monitoring:
  enabled: true
  poll_interval_seconds: 15
  # Loading the code takes seconds on an idle machine, and minutes on a swamped one.
  start_timeout_seconds: 300
  cancel_timeout_seconds: 60
  max_runtime_seconds: 21600

# Ticks only; the job prune_history deletes old runs and events.
retention:
  schedule:
    purge_after_days: 30
  sensor:
    # A sensor that ticks every 5 s skips 17,000 times a day.
    purge_after_days: { skipped: 1, started: 7, success: 7, failure: 30 }

# The default costs two more processes a step, and files that nothing deletes. What a step prints goes
# to the code server's log instead; what it sends to `context.log` is in the UI either way.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
