groups:
  - name: tazzz
    rules:
      - alert: TazzzDown
        expr: up{job="tazzz"} == 0 or absent(up{job="tazzz"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The API or its database does not answer.
          runbook: docs/operations.md#alerts
      - alert: TazzzMonitorSilent
        expr: tazzz_monitor_age_seconds > 180 or (up{job="tazzz"} == 1 unless tazzz_monitor_age_seconds)
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: The monitor is not running, so the webhook reports nothing.
          runbook: docs/operations.md#alerts
      - alert: TazzzOutboxLag
        expr: tazzz_outbox_lag_seconds > 300
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A change has waited over 5 minutes for its card.
          runbook: docs/operations.md#outbox_lag
      - alert: TazzzParkedCars
        expr: tazzz_parked_cars > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Some cars are not shown, because their cards cannot be built.
          runbook: docs/operations.md#parked-cars
      - alert: TazzzOpenAlerts
        expr: tazzz_open_alerts > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "`tazzz status` lists a fault, such as a failed backup or low disk."
          runbook: docs/operations.md#alerts
      - alert: TazzzLowCoverage
        expr: tazzz_card_coverage_ratio < 0.99
        for: 120m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of the cars have lacked a current stored card for two hours.
          runbook: docs/operations.md#the-backfill
      - alert: TazzzManyFallbacks
        expr: tazzz_card_fallback_ratio > 0.05
        for: 60m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of the served cards have been built live for an hour.
          runbook: docs/operations.md#the-backfill
      - alert: TazzzOldSnapshot
        expr: tazzz_oldest_snapshot_age_seconds > 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A transaction has held vacuum back for over an hour.
          runbook: docs/operations.md#outbox_lag
      - alert: TazzzManyConnections
        expr: tazzz_database_connections > 160
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over 160 of Postgres's 200 connections are in use.
          runbook: docs/operations.md#connections
      - alert: TazzzSearchesWaiting
        expr: tazzz_searches_queued > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Searches have been queueing for 10 minutes.
          runbook: docs/live-search.md#limits
